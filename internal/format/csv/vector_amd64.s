//go:build !purego

#include "go_asm.h"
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

// func markAVX2(dst *marks, n int, text unsafe.Pointer, sep, quote, eol byte) (ascii, plain bool)
TEXT ·markAVX2(SB), NOSPLIT, $0-34
	MOVQ    dst+0(FP), DI
	MOVQ    n+8(FP), CX
	MOVQ    text+16(FP), SI
	MOVBLZX sep+24(FP), AX
	SPREAD(X4, Y4)
	MOVBLZX eol+26(FP), AX
	SPREAD(X5, Y5)
	XORL    $7, AX // LF becomes CR, and CR LF
	SPREAD(X7, Y7)
	MOVBLZX quote+25(FP), AX
	SPREAD(X6, Y6)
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

// The rest has one row in each of four 64-bit lanes. Given c in AX, the first row in CX and
// the constants in DX, START sets SI to the text, R8 to the row's bounds and R9 to their
// step, DI to its field and R10 to their stride, and Y15 to the gap.
#define START \
	MOVQ         cells_text(AX), SI   \
	MOVQ         cells_step(AX), R9   \
	MOVQ         cells_stride(AX), R10 \
	MOVQ         CX, R8               \
	IMULQ        R9, R8               \
	ADDQ         cells_after(AX), R8  \
	MOVQ         CX, DI               \
	IMULQ        R10, DI              \
	ADDQ         cells_dst(AX), DI    \
	LEAQ         (R9)(R9*2), R11      \
	LEAQ         (R10)(R10*2), R12    \
	VPBROADCASTQ cells_gap(AX), Y15

#define BLEND(out) \
	VPBLENDD $0x0c, Y11, Y10, Y10 \
	VPBLENDD $0xc0, Y13, Y12, Y12 \
	VPBLENDD $0xf0, Y12, Y10, out

// WORDS loads 8 bytes from text plus the first bound (0) or the second (2), less '0'.
#define WORDS(bound, text, out) \
	MOVWLZX      bound(R8), AX         \
	VPBROADCASTQ (text)(AX*1), Y10     \
	MOVWLZX      bound(R8)(R9*1), AX   \
	VPBROADCASTQ (text)(AX*1), Y11     \
	MOVWLZX      bound(R8)(R9*2), AX   \
	VPBROADCASTQ (text)(AX*1), Y12     \
	MOVWLZX      bound(R8)(R11*1), AX  \
	VPBROADCASTQ (text)(AX*1), Y13     \
	BLEND(out)                         \
	VPXOR        lanes_zeros(DX), out, out

#define LENGTHS(out) \
	VPBROADCASTD (R8), Y10        \
	VPBROADCASTD (R8)(R9*1), Y11  \
	VPBROADCASTD (R8)(R9*2), Y12  \
	VPBROADCASTD (R8)(R11*1), Y13 \
	BLEND(Y10)                    \
	VPSRLD       $16, Y10, out    \
	VPSUBW       Y10, out, out    \
	VPSUBW       Y15, out, out    \
	VPAND        lanes_low16(DX), out, out

// UNUSED gives the number of bits in a word that count bytes leave.
#define UNUSED(count, out) \
	VPSLLQ  $3, count, Y10           \
	VMOVDQU lanes_sixtyFour(DX), out \
	VPSUBQ  Y10, out, out

// GATHER is digits.Gather. It sets bits in Y9 for any byte that is no digit.
#define GATHER(w) \
	VPSUBUSB   lanes_nines(DX), w, Y10      \
	VPOR       Y10, Y9, Y9                  \
	VPMADDUBSW lanes_tens(DX), w, w         \
	VPMADDWD   lanes_hundreds(DX), w, w     \
	VPSRLQ     $32, w, Y10                  \
	VPMULUDQ   lanes_tenThousand(DX), w, w  \
	VPADDQ     Y10, w, w

// STORE writes Y0 to the four fields, and moves on.
#define STORE \
	VEXTRACTI128 $1, Y0, X1       \
	VMOVQ        X0, (DI)         \
	VMOVHPS      X0, (DI)(R10*1)  \
	VMOVQ        X1, (DI)(R10*2)  \
	VMOVHPS      X1, (DI)(R12*1)  \
	LEAQ         (DI)(R10*4), DI  \
	LEAQ         (R8)(R9*4), R8   \
	ADDQ         $4, CX

// func integersAVX2(c *cells, i, n int, k *lanes) int
TEXT ·integersAVX2(SB), NOSPLIT, $0-40
	MOVQ c+0(FP), AX
	MOVQ i+8(FP), CX
	MOVQ n+16(FP), BX
	MOVQ k+24(FP), DX
	SUBQ $4, BX
	START

loop:
	CMPQ    CX, BX
	JG      done
	WORDS(0, SI, Y0)
	LENGTHS(Y1)
	VPSUBQ  lanes_one(DX), Y1, Y9
	VPSRLQ  $3, Y9, Y9            // zero for 1 to 8 bytes
	UNUSED(Y1, Y2)
	VPSLLVQ Y2, Y0, Y0
	GATHER(Y0)
	VPTEST  Y9, Y9
	JNZ     done
	STORE
	JMP     loop

done:
	MOVQ CX, ret+32(FP)
	VZEROUPPER
	RET

// func floatsAVX2(c *cells, i, n int, k *lanes, mark, unsure int) int
TEXT ·floatsAVX2(SB), NOSPLIT, $0-56
	MOVQ         c+0(FP), AX
	MOVQ         i+8(FP), CX
	MOVQ         n+16(FP), BX
	MOVQ         k+24(FP), DX
	SUBQ         $4, BX
	START
	LEAQ         -8(SI), R13         // plus the second bound, the last 8 bytes of a cell
	SUBQ         cells_gap(AX), R13
	MOVQ         mark+32(FP), AX
	SPREAD(X14, Y14)
	MOVQ         unsure+40(FP), AX
	VMOVQ        AX, X8
	VPBROADCASTQ X8, Y8
	VPXOR        Y7, Y7, Y7

loop:
	CMPQ CX, BX
	JG   done
	WORDS(0, SI, Y0)
	WORDS(2, R13, Y1)
	LENGTHS(Y2)

	// Y3 is how many bytes come before the mark, and Y4 how many after it.
	VPCMPEQB Y14, Y0, Y3
	VPSUBQ   lanes_one(DX), Y3, Y4
	VPANDN   Y4, Y3, Y3
	VPAND    lanes_units(DX), Y3, Y3
	VPSADBW  Y7, Y3, Y3
	VPMINUW  Y2, Y3, Y3
	VPSUBQ   Y3, Y2, Y2
	VPSUBUSW lanes_one(DX), Y2, Y4

	// Neither may be above 7. Digits must come before the mark, and after it if there is one.
	VPOR     Y3, Y4, Y9
	VPSRLQ   $3, Y9, Y9
	VPCMPEQQ Y7, Y3, Y5
	VPCMPEQQ lanes_one(DX), Y2, Y2
	VPCMPEQQ Y8, Y4, Y6
	VPOR     Y5, Y2, Y2
	VPOR     Y6, Y9, Y9
	VPOR     Y2, Y9, Y9

	UNUSED(Y3, Y2)
	VPSLLVQ Y2, Y0, Y0
	GATHER(Y0)
	UNUSED(Y4, Y2)
	VPSRLVQ Y2, Y1, Y1
	VPSLLVQ Y2, Y1, Y1
	GATHER(Y1)
	VPTEST  Y9, Y9
	JNZ     done

	// An integer below 2^52 becomes a float by standing in the low bits of that number.
	VPERMD   lanes_powers(DX), Y4, Y4
	VPMULUDQ Y4, Y0, Y0
	VPADDQ   Y1, Y0, Y0
	VMOVDQU  lanes_twoTo52(DX), Y2
	VPOR     Y2, Y0, Y0
	VSUBPD   Y2, Y0, Y0
	VPBLENDD $0xaa, Y2, Y4, Y4
	VSUBPD   Y2, Y4, Y4
	VDIVPD   Y4, Y0, Y0
	STORE
	JMP      loop

done:
	MOVQ CX, ret+48(FP)
	VZEROUPPER
	RET
