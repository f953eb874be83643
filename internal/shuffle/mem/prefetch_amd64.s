#include "textflag.h"

TEXT ·Prefetch(SB), NOSPLIT, $0-8
	MOVQ p+0(FP), AX
	PREFETCHT0 (AX)
	PREFETCHT0 23(AX)
	RET

TEXT ·PrefetchAll(SB), NOSPLIT, $0-32
	MOVQ base+0(FP), AX
	MOVQ offsets+8(FP), BX
	MOVQ n+16(FP), CX
	MOVQ gap+24(FP), SI
	ADDQ AX, SI

next:
	MOVQ (BX), DX
	PREFETCHT0 (AX)(DX*1)
	PREFETCHT0 (SI)(DX*1)
	ADDQ $8, BX
	DECQ CX
	JNZ  next
	RET
