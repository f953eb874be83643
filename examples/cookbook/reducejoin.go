package main

import (
	"iter"

	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/format"
)

// Either holds a record of one of the two sources.
type Either struct {
	Shop *Shop
	Sale Sale
}

type ShopByID struct{}

func (ShopByID) Map(s Shop, emit mapreduce.Emit[int, Either]) error {
	emit(s.ID, Either{Shop: &s})
	return nil
}

type SaleByShop struct{}

func (SaleByShop) Map(s Sale, emit mapreduce.Emit[int, Either]) error {
	emit(s.Shop, Either{Sale: s})
	return nil
}

// Pairing gets an id's shops before its sales, so it holds only the shops.
type Pairing struct{}

func (Pairing) Reduce(_ int, records iter.Seq[Either], emit mapreduce.Emit[string, Sale]) error {
	var towns []string
	for r := range records {
		if r.Shop != nil {
			towns = append(towns, r.Shop.Town)
			continue
		}
		for _, town := range towns {
			emit(town, r.Sale)
		}
	}
	return nil
}

var reduceJoin = mapreduce.Join("reduce-join", Pairing{},
	mapreduce.From("shops", format.CSV[Shop](), ShopByID{}),
	mapreduce.From("sales", format.CSV[Sale](), SaleByShop{}))
