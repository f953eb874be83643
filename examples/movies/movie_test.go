package main

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/mapreduce"
)

func TestMovieYear(t *testing.T) {
	movie := Movie{Catalog: Catalog{2: 1995}, numMoviesRequested: new(mapreduce.Counter)}

	assert.Equal(t, Year(1995), movie.Year(2))
	assert.Equal(t, Unknown, movie.Year(3))
	assert.EqualValues(t, 2, movie.numMoviesRequested.Value())
}

type textFile string

func (f textFile) Open() (io.ReadCloser, error) {
	return io.NopCloser(strings.NewReader(string(f))), nil
}

func TestLoadCatalog(t *testing.T) {
	tests := map[string]Catalog{
		"Millrace (2018)":         {1: 2018},
		"Millrace (2018)  ":       {1: 2018},
		"Low Water (2006–2007)":   {1: 2006},
		"Lock 9 (1984) (1999)":    {1: 1999},
		"Lock (1984), and Beyond": {},
		"2046":                    {},
	}
	for title, want := range tests {
		t.Run(title, func(t *testing.T) {
			got, err := LoadCatalog(catalogSource{textFile("movieId,title\n1,\"" + title + "\"\n")})
			require.NoError(t, err)
			assert.Equal(t, want, got)
		})
	}
}
