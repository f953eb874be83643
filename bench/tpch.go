//go:build linux

package main

import "fmt"

// tpchTable is one of TPC-H's tables, at scale 1.
func tpchTable(name string) string {
	scale := fmt.Sprint(float64(*rows) / fullRows)
	return made("tpch-"+scale, func(path string) {
		tool(pip("tpchgen-cli")+"/tpchgen-cli", "parquet", "-s", scale, "--tables", "customer,orders,lineitem", "--output-dir", path)
	}) + "/" + name + ".parquet"
}

func tpchRaces() []race {
	// The sums must have the same digits. Only the three means are compared as floats.
	q1 := func(name, job string) race {
		return race{name: name, ordered: -1, numbers: 3, rounding: 1e-6, contenders: func() []contender {
			return against(sluice("tpch", job, "-input", tpchTable("lineitem")), "tpch1", tables{"lineitem": tpchTable("lineitem")})
		}}
	}
	flow := func(number, lastStep string, names ...string) race {
		return race{name: "tpch/q" + number, ordered: -1, contenders: func() []contender {
			args, paths := []string{"q" + number}, tables{}
			for _, name := range names {
				args, paths[name] = append(args, "-"+name, tpchTable(name)), tpchTable(name)
			}
			ours := sluice("tpch", args...)
			ours.settle = func() { replaceResult(out() + "/" + lastStep) }
			return against(ours, "tpch"+number, paths)
		}}
	}
	return []race{q1("tpch/q1", "q1"), flow("3", "top", "customer", "orders", "lineitem"), flow("13", "sorted", "customer", "orders"), q1("shopspring/q1", "q1-shopspring")}
}
