// Movies answers questions about ratings in the layout of the MovieLens files.
//
//	movies run years -movies movies.csv -input ratings.csv
//	movies run gaps -input ratings.csv
//	movies run titles -movies movies.csv -ratings ratings.csv
package main

import "github.com/sluice/sluice/streaming"

func main() { streaming.Main(years, gaps, titles) }
