package main

import (
	"testing"

	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/mrtest"
)

func TestYears(t *testing.T) {
	type row = mapreduce.Pair[string, Summary]
	ratings := []Rating{{2, 4}, {2, 3}, {11, 3}, {104, 5}, {999, 1}}
	mrtest.Table(t, years, []mrtest.Case[Rating, string, Summary]{
		{
			Name:  "by year, unknown last",
			Input: ratings,
			Want: []row{
				{Key: "1995", Value: Summary{3, "3.3333"}},
				{Key: "2006", Value: Summary{1, "5.0000"}},
				{Key: "unknown", Value: Summary{1, "1.0000"}},
			},
			Counters: mrtest.Counters{"numMoviesRequested": 5},
		},
		{
			Name:  "from a year on",
			Input: ratings,
			With:  []mrtest.Option{mrtest.Param("minYear", 2006)},
			Want:  []row{{Key: "2006", Value: Summary{1, "5.0000"}}},
		},
		{Name: "a rating that is missing", Text: "movieId,rating\n2,\n", Err: "line 2"},
	}, mrtest.Bind(Catalog{2: 1995, 11: 1995, 104: 2006}))
}

func TestGaps(t *testing.T) {
	type row = mapreduce.Pair[int, Gap]
	mrtest.Table(t, gaps, []mrtest.Case[RatedAt, int, Gap]{
		{Name: "one rating", Input: []RatedAt{{2, 500}}, Want: []row{{Key: 2, Value: Gap{1, 0}}}},
		{Name: "out of order", Input: []RatedAt{{2, 1000}, {2, 90}, {2, 1100}}, Want: []row{{Key: 2, Value: Gap{3, 910}}}},
		{Name: "by numeric id", Input: []RatedAt{{104, 1}, {11, 1}}, Want: []row{{Key: 11, Value: Gap{1, 0}}, {Key: 104, Value: Gap{1, 0}}}},
	})
}

func TestTitles(t *testing.T) {
	mrtest.Table(t, titles, []mrtest.Case[mapreduce.None, Listing, Summary]{
		{
			Name:     "only movies that are both listed and rated",
			With:     []mrtest.Option{mrtest.Input("ratings", Rating{2, 4}, Rating{2, 3}, Rating{999, 1})},
			Want:     []mapreduce.Pair[Listing, Summary]{{Key: Listing{2, "Millrace"}, Value: Summary{2, "3.5000"}}},
			Counters: mrtest.Counters{"Unlisted": 1},
		},
		{Name: "no ratings"},
	}, mrtest.Input("movies", Listing{2, "Millrace"}, Listing{11, "Low Water"}))
}
