//go:build !amd64 || purego

package utf

import "unicode/utf8"

func validLong(s string) bool { return utf8.ValidString(s) }
