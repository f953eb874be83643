//go:build !amd64 || !gc || purego

package di

import "runtime"

// callSite returns the site of the function that calls it.
func callSite() site {
	var pc [1]uintptr
	runtime.Callers(3, pc[:]) // which passes over wrappers itself
	return site{caller: pc[0]}
}
