// Probe has the jobs that the cluster's tests need beyond the examples.
package main

import "github.com/sluice/sluice/streaming"

func main() { streaming.Main(columns, obey, peek, days, notes, recount, sift, nightly()) }
