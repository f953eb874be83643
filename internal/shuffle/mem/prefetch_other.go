//go:build !amd64 && !arm64

package mem

// Prefetch does nothing on this architecture.
func Prefetch(*byte) {}
