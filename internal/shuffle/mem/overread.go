//go:build (amd64 || arm64) && !race && !asan && !msan && !purego

package mem

// Overreads says whether it is harmless to read past the end of a string, within its page.
const Overreads = true
