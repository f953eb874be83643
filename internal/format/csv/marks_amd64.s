//go:build !purego

#include "textflag.h"

// SPREAD fills X with the low byte of AX.
#define SPREAD(X) \
	IMULL  $0x01010101, AX \
	MOVD   AX, X           \
	PSHUFD $0, X, X

// MARK writes the two bytes of bits at out(DI) for the sixteen of text at in(SI).
#define MARK(in, out) \
	MOVOU    in(SI), X0 \
	MOVO     X0, X1     \
	MOVO     X0, X2     \
	PMINUB   X6, X2     \
	PCMPEQB  X0, X2     \
	PCMPEQB  X4, X0     \
	PCMPEQB  X5, X1     \
	POR      X1, X0     \
	POR      X2, X0     \
	PMOVMSKB X0, AX     \
	MOVW     AX, out(DI)

// func mark(bits, text *byte, size int, sep byte)
TEXT ·mark(SB), NOSPLIT, $0-25
	MOVQ    bits+0(FP), DI
	MOVQ    text+8(FP), SI
	MOVQ    size+16(FP), CX
	MOVBLZX sep+24(FP), AX
	SPREAD(X4)
	MOVL    $0x22, AX // a quote
	SPREAD(X5)
	MOVL    $0x0d, AX // CR
	SPREAD(X6)

loop:
	MARK(0, 0)
	MARK(16, 2)
	MARK(32, 4)
	MARK(48, 6)
	ADDQ $64, SI
	ADDQ $8, DI
	SUBQ $64, CX
	JG   loop
	RET
