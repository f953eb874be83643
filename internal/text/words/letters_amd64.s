//go:build !purego

#include "textflag.h"

// Each separator, at the index of its low four bits. A byte is a separator if
// looking it up here gives the byte itself.
DATA separators<>+0(SB)/8, $0x0000000000000020
DATA separators<>+8(SB)/8, $0x00000d0c000a0900
GLOBL separators<>(SB), RODATA|NOPTR, $16

// func letters(s string) (mask uint64)
TEXT ·letters(SB), NOSPLIT, $0-24
	CMPB ·useAVX2(SB), $0
	JEQ  portable
	MOVQ s_base+0(FP), SI
	MOVQ s_len+8(FP), BX
	MOVL $64, AX
	CMPQ BX, AX
	CMOVQHI AX, BX
	XORL CX, CX
	MOVL SI, DX
	ANDL $4095, DX
	CMPL DX, $(4096-64)
	JHI  pageEnd

load:
	VBROADCASTI128 separators<>(SB), Y0
	VMOVDQU   (SI), Y1
	VMOVDQU   32(SI), Y2
	VPSHUFB   Y1, Y0, Y3
	VPSHUFB   Y2, Y0, Y4
	VPCMPEQB  Y1, Y3, Y3
	VPCMPEQB  Y2, Y4, Y4
	VPMOVMSKB Y3, AX
	VPMOVMSKB Y4, DX
	VZEROUPPER
	SHLQ  $32, DX
	ORQ   DX, AX
	NOTQ  AX
	SHRXQ CX, AX, AX
	BZHIQ BX, AX, AX
	MOVQ  AX, mask+16(FP)
	RET

pageEnd:
	// Load the 64 bytes that end where s does, and shift out those before it.
	MOVL $64, CX
	SUBQ BX, CX
	SUBQ CX, SI
	JMP  load

portable:
	JMP ·portableLetters(SB)
