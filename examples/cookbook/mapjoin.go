package main

import (
	"github.com/sluice/sluice/di"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/format"
)

type (
	Shop struct {
		ID   int
		Town string
	}
	Sale struct {
		Shop   int
		Amount float64
	}
	Towns map[int]string
)

type shopsFile struct {
	Shops mapreduce.File `inject:""`
}

func LoadTowns(from shopsFile) (Towns, error) {
	towns := Towns{}
	for shop, err := range mapreduce.Records(from.Shops, format.CSV[Shop]()) {
		if err != nil {
			return nil, err
		}
		towns[shop.ID] = shop.Town
	}
	return towns, nil
}

type AddTown struct {
	Towns     Towns              `inject:""`
	Unmatched *mapreduce.Counter `inject:""`
}

func (a *AddTown) Map(s Sale, emit mapreduce.Emit[string, Sale]) error {
	if town, ok := a.Towns[s.Shop]; ok {
		emit(town, s)
	} else {
		a.Unmatched.Add(1)
	}
	return nil
}

var mapJoin = mapreduce.MapOnly("map-join", &AddTown{}).
	Input(format.CSV[Sale]()).
	File("shops", "a CSV file with the columns id and town").
	Share(func(c *di.Container) { di.Provide(c, LoadTowns) })
