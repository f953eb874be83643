package main

import (
	"iter"

	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/format"
)

// Facts is what either file says about a movie.
type Facts struct {
	Title string
	Stars Stars
}

// Merge gives the same in any order, even for a movie that is listed twice.
func (f Facts) Merge(g Facts) Facts { return Facts{max(f.Title, g.Title), f.Stars.Plus(g.Stars)} }

// TitleOf maps movies.csv.
type TitleOf struct{}

func (*TitleOf) Map(l Listing, emit mapreduce.Emit[int, Facts]) error {
	emit(l.MovieID, Facts{Title: l.Title})
	return nil
}

// StarsOf maps ratings.csv.
type StarsOf struct{}

func (*StarsOf) Map(r Rating, emit mapreduce.Emit[int, Facts]) error {
	emit(r.MovieID, Facts{Stars: Stars{Count: 1, Sum: r.Rating}})
	return nil
}

// Titled brings the two together.
type Titled struct {
	Unlisted *mapreduce.Counter `inject:""`
}

func (t *Titled) Reduce(movie int, all iter.Seq[Facts], emit mapreduce.Emit[Listing, Summary]) error {
	var facts Facts
	for f := range all {
		facts = facts.Merge(f)
	}
	if facts.Title == "" {
		t.Unlisted.Add(1)
	} else if facts.Stars.Count > 0 {
		emit(Listing{movie, facts.Title}, facts.Stars.Summary())
	}
	return nil
}

// titles gives the title, number of ratings and mean of each rated movie. It is
// a reduce-side join: neither file has to fit in memory.
var titles = mapreduce.Join("titles", &Titled{},
	mapreduce.From("movies", format.CSV[Listing](), &TitleOf{}),
	mapreduce.From("ratings", format.CSV[Rating](), &StarsOf{}),
).Combine(Facts.Merge)
