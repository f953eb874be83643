package main

import (
	"iter"

	"github.com/sluice/sluice/di"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/format"
)

// period is the years that are asked for.
type period struct {
	MinYear int `inject:""`
}

func (p period) includes(year Year) bool {
	return p.MinYear == 0 || year != Unknown && int(year) >= p.MinYear
}

// ByYear files each rating under the year of its movie.
type ByYear struct {
	period
	Movie *Movie `inject:""`
}

func (m *ByYear) Map(r Rating, emit mapreduce.Emit[Year, Stars]) error {
	if year := m.Movie.Year(r.MovieID); m.includes(year) {
		emit(year, Stars{Count: 1, Sum: r.Rating})
	}
	return nil
}

// YearMean sums up one year.
type YearMean struct{}

func (*YearMean) Reduce(year Year, all iter.Seq[Stars], emit mapreduce.Emit[string, Summary]) error {
	var total Stars
	for stars := range all {
		total = total.Plus(stars)
	}
	emit(year.String(), total.Summary())
	return nil
}

// years gives the number and the mean of the ratings of each year's movies.
var years = mapreduce.New("years", &ByYear{}, &YearMean{}).
	Input(format.CSV[Rating]()).
	Combine(Stars.Plus).
	File("movies", "movies.csv, with the columns movieId and title").
	Param("minYear", 0, "leave out earlier and unknown years").
	Share(func(c *di.Container) { di.Provide(c, LoadCatalog) }).
	Wire(func(c *di.Container) { di.Bind(c, &Movie{}) })
