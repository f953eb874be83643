//go:build !purego

#include "textflag.h"

DATA stops<>+0(SB)/8, $0x2222222222222222  // a quote
DATA stops<>+8(SB)/8, $0x2222222222222222
DATA stops<>+16(SB)/8, $0x5c5c5c5c5c5c5c5c // a backslash
DATA stops<>+24(SB)/8, $0x5c5c5c5c5c5c5c5c
DATA stops<>+32(SB)/8, $0x1f1f1f1f1f1f1f1f // the last control character
DATA stops<>+40(SB)/8, $0x1f1f1f1f1f1f1f1f
GLOBL stops<>(SB), RODATA|NOPTR, $48

// STOPS gives a bit for each of 16 bytes that ends a plain stretch, and gathers the bytes in X7.
#define STOPS(at, out) \
	MOVOU    at(SI)(DI*1), X0 \
	POR      X0, X7           \
	MOVO     X0, X1           \
	MOVO     X0, X2           \
	PMINUB   X6, X2           \
	PCMPEQB  X0, X2           \
	PCMPEQB  X4, X0           \
	PCMPEQB  X5, X1           \
	POR      X1, X0           \
	POR      X2, X0           \
	PMOVMSKB X0, out

// BLOCK gives them in AX for 32 bytes.
#define BLOCK \
	STOPS(0, AX)  \
	STOPS(16, BX) \
	SHLL $16, BX  \
	ORL  BX, AX

// func plain(s string, i int) (end int, ascii bool)
TEXT ·plain(SB), NOSPLIT, $0-33
	MOVQ  s_base+0(FP), SI
	MOVQ  s_len+8(FP), DX
	MOVQ  i+16(FP), DI
	SUBQ  $32, DX
	JL    short
	MOVOU stops<>+0(SB), X4
	MOVOU stops<>+16(SB), X5
	MOVOU stops<>+32(SB), X6
	PXOR  X7, X7

loop:
	CMPQ DI, DX
	JG   tail
	BLOCK
	JNZ  found
	ADDQ $32, DI
	JMP  loop

tail: // the last 32 bytes, less those already passed, and with a stop after them
	MOVQ DI, CX
	SUBQ DX, CX
	MOVQ DX, DI
	BLOCK
	BTSQ $32, AX
	SHRQ CX, AX
	ADDQ CX, DI

found:
	BSFQ     AX, AX
	ADDQ     AX, DI
	MOVQ     DI, end+24(FP)
	PMOVMSKB X7, AX
	TESTL    AX, AX
	SETEQ    ascii+32(FP)
	RET

short:
	JMP ·plainPortably(SB)
