#include "textflag.h"

TEXT ·Prefetch(SB), NOSPLIT, $0-8
	MOVD p+0(FP), R0
	PRFM (R0), PLDL1KEEP
	PRFM 24(R0), PLDL1KEEP
	RET

TEXT ·PrefetchAll(SB), NOSPLIT, $0-32
	MOVD base+0(FP), R0
	MOVD offsets+8(FP), R1
	MOVD n+16(FP), R2
	MOVD gap+24(FP), R4

next:
	MOVD.P 8(R1), R3
	ADD    R0, R3
	PRFM   (R3), PLDL1KEEP
	ADD    R4, R3
	PRFM   (R3), PLDL1KEEP
	SUBS   $1, R2
	BNE    next
	RET
