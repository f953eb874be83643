//go:build !purego

#include "textflag.h"

// MARK writes four bytes of bits at out(DI) for the 32 of text at in(SI).
#define MARK(in, out) \
	VMOVDQU   in(SI), Y0  \
	VPOR      Y0, Y7, Y7  \
	VPMINUB   Y0, Y6, Y2  \
	VPCMPEQB  Y0, Y2, Y2  \
	VPCMPEQB  Y0, Y5, Y1  \
	VPCMPEQB  Y0, Y4, Y0  \
	VPOR      Y1, Y2, Y1  \
	VPOR      Y0, Y1, Y2  \
	VPMOVMSKB Y2, AX      \
	MOVL      AX, out(DI)

// func markAVX2(bits, text *byte, size int, sep, special byte) (ascii bool)
TEXT ·markAVX2(SB), NOSPLIT, $0-33
	MOVQ         bits+0(FP), DI
	MOVQ         text+8(FP), SI
	MOVQ         size+16(FP), CX
	MOVBLZX      sep+24(FP), AX
	VMOVD        AX, X4
	VPBROADCASTB X4, Y4
	MOVBLZX      special+25(FP), AX
	VMOVD        AX, X5
	VPBROADCASTB X5, Y5
	MOVL         $0x0d, AX // CR
	VMOVD        AX, X6
	VPBROADCASTB X6, Y6
	VPXOR        Y7, Y7, Y7

loop:
	MARK(0, 0)
	MARK(32, 4)
	ADDQ $64, SI
	ADDQ $8, DI
	SUBQ $64, CX
	JG   loop

	VPMOVMSKB Y7, AX
	TESTL     AX, AX
	SETEQ     ascii+32(FP)
	VZEROUPPER
	RET
