//go:build !purego

#include "textflag.h"

TEXT ·current(SB), NOSPLIT|NOFRAME, $0-8
	MOVD g, ret+0(FP)
	RET
