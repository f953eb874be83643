//go:build !purego

#include "textflag.h"

// MARK writes four bytes of each bitmap at out for the 32 of text at in(SI).
#define MARK(in, out) \
	VMOVDQU   in(SI), Y0  \
	VPOR      Y0, Y7, Y7  \
	VPMINUB   Y0, Y6, Y2  \
	VPCMPEQB  Y0, Y2, Y2  \
	VPCMPEQB  Y0, Y5, Y1  \
	VPCMPEQB  Y0, Y4, Y0  \
	VPOR      Y1, Y2, Y1  \
	VPOR      Y0, Y1, Y2  \
	VPANDN    Y1, Y0, Y1  \
	VPMOVMSKB Y2, AX      \
	VPMOVMSKB Y1, BX      \
	MOVL      AX, out(DI) \
	MOVL      BX, out(DX)

// func markAVX2(all, odd, text *byte, size int, sep, special byte) (ascii bool)
TEXT ·markAVX2(SB), NOSPLIT, $0-41
	MOVQ         all+0(FP), DI
	MOVQ         odd+8(FP), DX
	MOVQ         text+16(FP), SI
	MOVQ         size+24(FP), CX
	MOVBLZX      sep+32(FP), AX
	VMOVD        AX, X4
	VPBROADCASTB X4, Y4
	MOVBLZX      special+33(FP), AX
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
	ADDQ $8, DX
	SUBQ $64, CX
	JG   loop

	VPMOVMSKB Y7, AX
	TESTL     AX, AX
	SETEQ     ascii+40(FP)
	VZEROUPPER
	RET
