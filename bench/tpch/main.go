// Tpch has queries 1, 3 and 13 of TPC-H, on its tables in Parquet, with exact decimals.
package main

import "github.com/sluice/sluice/streaming"

func main() { streaming.Main(q1, q1Shopspring, q3().Flow(), q13().Flow()) }
