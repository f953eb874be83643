// Package chaostest runs random jobs and flows while it injects faults. Every run
// must give the result of a plain reference, or fail and lose nothing.
//
//	go test ./internal/testing/chaostest -first 1000 -seeds 10000
//
// A seed fixes the program, its input and the faults. It cannot fix the order in
// which tasks reach the storage, so use -count to repeat a rare failure.
package chaostest
