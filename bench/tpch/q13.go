package main

import (
	"iter"
	"math"
	"strings"

	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/flow"
	"github.com/sluice/sluice/mapreduce/format"
)

type customer13 struct{ CCustKey int64 }

type order13 struct {
	OCustKey int64
	OComment string
}

type share struct {
	Customers, Orders int `sort:"desc"`
}

func q13() *flow.Step[mapreduce.Pair[share, mapreduce.None]] {
	f := flow.New("q13")
	customers := mapreduce.From("customer", format.Parquet[customer13](),
		mapreduce.FilterMap(func(c customer13) (int64, int, bool) { return c.CCustKey, 0, true }))
	orders := mapreduce.From("orders", format.Parquet[order13](), mapreduce.FilterMap(func(o order13) (int64, int, bool) {
		_, after, _ := strings.Cut(o.OComment, "special")
		return o.OCustKey, 1, !strings.Contains(after, "requests")
	}))
	counts := flow.Job(f, mapreduce.Join("counts", mapreduce.ReduceFunc(func(_ int64, n iter.Seq[int], emit mapreduce.Emit[int, int]) error {
		emit(mapreduce.Sum(n), 1) // every order has a customer
		return nil
	}), customers, orders).Combine(mapreduce.Add))
	shares := flow.Job(f, mapreduce.Aggregate("shares", mapreduce.Identity[int, int](), mapreduce.Add), counts)
	return flow.Job(f, mapreduce.Top("sorted", math.MaxInt, mapreduce.FilterMap(func(p mapreduce.Pair[int, int]) (share, mapreduce.None, bool) {
		return share{p.Value, p.Key}, mapreduce.None{}, true
	})), shares)
}
