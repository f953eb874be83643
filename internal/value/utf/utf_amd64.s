//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// CHECK adds to Y7 the faults of the bytes in Y0. Y1, Y2 and Y3 hold those one, two and three before.
#define CHECK \
	VPSRLW   $4, Y0, Y0  \
	VPSRLW   $4, Y1, Y4  \
	VPAND    Y11, Y0, Y0 \
	VPAND    Y11, Y4, Y4 \
	VPAND    Y11, Y1, Y1 \
	VPSHUFB  Y4, Y8, Y4  \
	VPSHUFB  Y1, Y9, Y1  \
	VPSHUFB  Y0, Y10, Y0 \
	VPAND    Y4, Y1, Y1  \
	VPAND    Y1, Y0, Y0  \
	VPSUBUSB Y12, Y2, Y2 \
	VPSUBUSB Y13, Y3, Y3 \
	VPOR     Y2, Y3, Y2  \
	VPAND    Y14, Y2, Y2 \
	VPXOR    Y2, Y0, Y0  \
	VPOR     Y0, Y7, Y7

// func validAVX2(s string, v *vectors) bool
TEXT ·validAVX2(SB), NOSPLIT, $0-25
	MOVQ    s_base+0(FP), SI
	MOVQ    s_len+8(FP), CX
	MOVQ    v+16(FP), AX
	LEAQ    -32(SI)(CX*1), DI
	VMOVDQU vectors_firstHigh(AX), Y8
	VMOVDQU vectors_firstLow(AX), Y9
	VMOVDQU vectors_secondHigh(AX), Y10
	VMOVDQU vectors_nibble(AX), Y11
	VMOVDQU vectors_third(AX), Y12
	VMOVDQU vectors_fourth(AX), Y13
	VMOVDQU vectors_top(AX), Y14
	VPXOR   Y7, Y7, Y7

	// Zeros stand before the first vector.
	VMOVDQU    (SI), Y0
	VPERM2I128 $0x08, Y0, Y0, Y4
	VPALIGNR   $15, Y4, Y0, Y1
	VPALIGNR   $14, Y4, Y0, Y2
	VPALIGNR   $13, Y4, Y0, Y3
	CHECK

loop:
	// The last vector overlaps the one before it.
	ADDQ    $32, SI
	CMPQ    SI, DI
	CMOVQHI DI, SI
	VMOVDQU (SI), Y0
	VMOVDQU -1(SI), Y1
	VMOVDQU -2(SI), Y2
	VMOVDQU -3(SI), Y3
	CHECK
	CMPQ    SI, DI
	JB      loop

	VPTEST Y7, Y7
	SETEQ  ret+24(FP)
	VZEROUPPER
	RET
