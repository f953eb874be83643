//go:build amd64 || arm64

package mem

// Prefetch starts to bring the two dozen bytes at p into the cache, and does not
// wait for them. They need not all exist.
//
//go:noescape
func Prefetch(p *byte)
