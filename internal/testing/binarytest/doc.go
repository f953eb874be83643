// Package binarytest tests job binaries as their users call them: run, pipes,
// and hand-typed commands for the real streaming jar on its local job runner.
package binarytest
