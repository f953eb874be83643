//go:build gc && !purego

package di

// callSite returns the site of the function that calls it, which must not be
// inlined. It follows frame pointers, because runtime.Callers would take twice
// as long as all the rest of a binding call.
func callSite() site
