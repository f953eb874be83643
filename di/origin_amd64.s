//go:build gc && !purego

#include "textflag.h"

// func callSite() site
//
// This function has no frame, so BP is its caller's frame pointer, which points
// at the next frame pointer up, with the return address above that.
TEXT ·callSite(SB), NOSPLIT|NOFRAME, $0-16
	MOVQ 8(BP), AX
	MOVQ AX, ret_caller+0(FP)
	MOVQ 0(BP), AX
	MOVQ 8(AX), AX
	MOVQ AX, ret_outer+8(FP)
	RET
