//go:build !linux && !darwin

package flow

import "io/fs"

func changeTime(fs.FileInfo) string { return "" }
