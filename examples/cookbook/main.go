// Cookbook holds the classic map-reduce jobs, one to a file. docs/cookbook.md
// explains them.
package main

import "github.com/sluice/sluice/streaming"

func main() {
	streaming.Main(mostUsed, grep().Flow(), topTen, distinct, index, sessions,
		mapJoin, reduceJoin, totalSort, byDate, pageRank().Flow(), lookup, enrich, load().Flow())
}
