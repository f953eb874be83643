// Sluicevet reports code in mappers and reducers that would give another result on
// a cluster, or on another day, than in a test.
//
//	go run github.com/sluice/sluice/cmd/sluicevet ./...
//	go vet -vettool=$(which sluicevet) ./...
//
// It starts from workers, and from the functions that a job is given, and follows
// their calls through the packages of your own modules. It does not follow a call
// through an interface: that is how an injected dependency is used. It reports:
//
//   - the clock, the local time zone, unseeded random numbers and hash seeds,
//     environment variables and local files, unless they only reach a log or a timer;
//   - package variables that tasks write, and counters that they read;
//   - value receivers that lose what they set;
//   - emit on another goroutine;
//   - output that depends on the order of a Go map;
//   - inject tags that are misspelt, missing, or out of the container's reach.
//
// To silence a report, give a reason on its line, or above its statement or function:
//
//	//sluicevet:ignore every node mounts /data
//
// It exits with 0 if it reports nothing.
package main

import "golang.org/x/tools/go/analysis/singlechecker"

func main() { singlechecker.Main(analyzer) }
