package mem

import "unsafe"

// Page is the smallest page of any machine.
const Page = 4096

// InPage reports whether n bytes from p lie in the page of p, and so can be read if p can.
func InPage(p *byte, n uintptr) bool { return uintptr(unsafe.Pointer(p))%Page <= Page-n }
