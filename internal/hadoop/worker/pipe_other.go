//go:build !linux

package worker

func enlarge(any) {}
