//go:build !purego

#include "textflag.h"

#define SPREAD(x, y) \
	VMOVD        AX, x \
	VPBROADCASTB x, y

// MARK writes half of each field of a marks at out(DI), for the 32 bytes at in(SI).
#define MARK(in, out) \
	VMOVDQU   in(SI), Y0      \
	VPOR      Y0, Y8, Y8      \
	VPCMPEQB  Y0, Y4, Y1      \
	VPCMPEQB  Y0, Y5, Y2      \
	VPCMPEQB  Y0, Y6, Y3      \
	VPCMPEQB  Y0, Y7, Y0      \
	VPOR      Y1, Y2, Y1      \
	VPMOVMSKB Y1, AX          \
	VPMOVMSKB Y2, BX          \
	VPMOVMSKB Y3, DX          \
	VPMOVMSKB Y0, R8          \
	MOVL      AX, out(DI)     \
	MOVL      BX, 8+out(DI)   \
	MOVL      DX, 16+out(DI)  \
	MOVL      R8, 24+out(DI)  \
	ORL       DX, R8          \
	ORL       R8, R9

// func markAVX2(dst *marks, n int, text unsafe.Pointer, sep, quote byte) (ascii, plain bool)
TEXT ·markAVX2(SB), NOSPLIT, $0-34
	MOVQ    dst+0(FP), DI
	MOVQ    n+8(FP), CX
	MOVQ    text+16(FP), SI
	MOVBLZX sep+24(FP), AX
	SPREAD(X4, Y4)
	MOVL    $0x0a, AX // LF
	SPREAD(X5, Y5)
	MOVBLZX quote+25(FP), AX
	SPREAD(X6, Y6)
	MOVL    $0x0d, AX // CR
	SPREAD(X7, Y7)
	VPXOR   Y8, Y8, Y8
	XORL    R9, R9

loop:
	MARK(0, 0)
	MARK(32, 4)
	ADDQ $64, SI
	ADDQ $32, DI
	DECQ CX
	JG   loop

	VPMOVMSKB Y8, AX
	TESTL     AX, AX
	SETEQ     ascii+32(FP)
	TESTL     R9, R9
	SETEQ     plain+33(FP)
	VZEROUPPER
	RET

// LIST writes eight offsets for one byte of ends, and keeps as many as it has bits.
// X1 holds the offset of its text.
#define LIST(in) \
	MOVBLZX in(SI), AX          \
	POPCNTL AX, BX              \
	ADDL    AX, AX              \
	VPADDW  (DX)(AX*8), X1, X0  \
	VMOVDQU X0, (DI)(R8*2)      \
	ADDQ    BX, R8              \
	VPADDW  X2, X1, X1

// func listAVX2(dst *uint16, from *marks, n int, table *[256][8]uint16) (ends, lfs int)
TEXT ·listAVX2(SB), NOSPLIT, $0-48
	MOVQ         dst+0(FP), DI
	MOVQ         from+8(FP), SI
	MOVQ         n+16(FP), CX
	MOVQ         table+24(FP), DX
	MOVL         $8, AX
	VMOVD        AX, X2
	VPBROADCASTW X2, X2
	VPXOR        X1, X1, X1
	XORL         R8, R8
	XORL         R9, R9

loop:
	LIST(0)
	LIST(1)
	LIST(2)
	LIST(3)
	LIST(4)
	LIST(5)
	LIST(6)
	LIST(7)
	POPCNTQ 8(SI), AX
	ADDQ    AX, R9
	ADDQ    $32, SI
	DECQ    CX
	JG      loop

	MOVQ R8, ends+32(FP)
	MOVQ R9, lfs+40(FP)
	RET
