package main

import (
	"regexp"
	"strconv"

	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/format"
)

// Year is when a movie came out.
type Year int

// Unknown is the year of a movie whose title has none, or that is not listed.
const Unknown Year = 10000

func (y Year) String() string {
	if y == Unknown {
		return "unknown"
	}
	return strconv.Itoa(int(y))
}

// Listing is a row of movies.csv.
type Listing struct {
	MovieID int
	Title   string
}

var titleYear = regexp.MustCompile(`\((\d{4})(?:[–-]\d{0,4})?\)\s*$`)

// Catalog holds the year of each movie. Nothing writes to it once it is loaded,
// so all tasks can share it.
type Catalog map[int]Year

// catalogSource is how a constructor asks for a binding by name.
type catalogSource struct {
	Movies mapreduce.File `inject:""`
}

// LoadCatalog reads the side file "movies".
func LoadCatalog(source catalogSource) (Catalog, error) {
	catalog := Catalog{}
	for listing, err := range mapreduce.Records(source.Movies, format.CSV[Listing]()) {
		if err != nil {
			return nil, err
		}
		if match := titleYear.FindStringSubmatch(listing.Title); match != nil {
			year, _ := strconv.Atoi(match[1])
			catalog[listing.MovieID] = Year(year)
		}
	}
	return catalog, nil
}

// Movie answers questions about movies. It knows nothing of jobs or engines: a
// struct literal is enough to test it.
type Movie struct {
	Catalog            Catalog            `inject:""`
	numMoviesRequested *mapreduce.Counter `inject:""`
}

// Year says what year a movie is from.
func (m *Movie) Year(id int) Year {
	m.numMoviesRequested.Add(1)
	if year, ok := m.Catalog[id]; ok {
		return year
	}
	return Unknown
}
