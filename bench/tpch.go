//go:build linux

package main

import "fmt"

// tpch is the folder of TPC-H's tables at scale 1.
func tpch() string {
	return made("tpch", func(path string) {
		tool(pip("tpchgen-cli")+"/tpchgen-cli", "parquet", "-s", "1", "--tables", "customer,orders,lineitem", "--output-dir", path)
	})
}

func tpchTable(name string) string { return tpch() + "/" + name + ".parquet" }

func tpchRaces() []race {
	// trimmed spells a decimal as shopspring/decimal does.
	const trimmed = `CREATE MACRO trimmed(x) AS regexp_replace(x::VARCHAR, '\.?0*$', '');`
	query := func(name, result, sql string, flags ...string) race {
		return race{name: "tpch/" + name, ordered: -1, contenders: func() []contender {
			args, views := []string{name}, trimmed
			for i := 0; i < len(flags); i += 2 {
				args = append(args, flags[i], tpchTable(flags[i+1]))
				views += fmt.Sprintf("CREATE VIEW %s AS FROM '%s';", flags[i+1], tpchTable(flags[i+1]))
			}
			ours := sluice("tpch", args...)
			if result != "" {
				ours.settle = fmt.Sprintf("mv %[1]s/%[2]s %[1]s.result && rm -r %[1]s && mv %[1]s.result %[1]s", out(), result)
			}
			return []contender{ours, duckDBAt(duckDBBinary(), views, sql)}
		}}
	}
	return []race{
		query("q1", "", `SELECT l_returnflag, l_linestatus, trimmed(sum(l_quantity)), trimmed(sum(l_extendedprice)),
			trimmed(sum(l_extendedprice * (1 - l_discount))), trimmed(sum(l_extendedprice * (1 - l_discount) * (1 + l_tax))),
			trimmed(avg(l_quantity)::DECIMAL(18, 6)), trimmed(avg(l_extendedprice)::DECIMAL(18, 6)), trimmed(avg(l_discount)::DECIMAL(18, 6)), count(*)
			FROM lineitem WHERE l_shipdate <= DATE '1998-09-02' GROUP BY ALL ORDER BY 1, 2`, "-input", "lineitem"),
		query("q3", "top", `SELECT (sum(l_extendedprice * (1 - l_discount)) * 10000)::BIGINT, o_orderdate || 'T00:00:00Z', l_orderkey, o_shippriority
			FROM customer JOIN orders ON c_custkey = o_custkey JOIN lineitem ON l_orderkey = o_orderkey
			WHERE c_mktsegment = 'BUILDING' AND o_orderdate < DATE '1995-03-15' AND l_shipdate > DATE '1995-03-15'
			GROUP BY l_orderkey, o_orderdate, o_shippriority ORDER BY 1 DESC, 2, 3 LIMIT 10`,
			"-customer", "customer", "-orders", "orders", "-lineitem", "lineitem"),
		query("q13", "sorted", `SELECT count(*), n FROM (SELECT count(o_orderkey) n
			FROM customer LEFT JOIN orders ON c_custkey = o_custkey AND o_comment NOT LIKE '%special%requests%' GROUP BY c_custkey)
			GROUP BY n ORDER BY 1 DESC, 2 DESC`, "-customer", "customer", "-orders", "orders"),
	}
}
