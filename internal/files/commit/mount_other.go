//go:build !linux

package commit

// isMountPoint cannot tell here, so it is the rename in Commit that fails.
func isMountPoint(string) bool { return false }
