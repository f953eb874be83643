package main

import "strconv"

// Rating is a row of ratings.csv. Columns that it has no field for are skipped.
type Rating struct {
	MovieID int
	Rating  float64
}

// Stars is some ratings added up. Unlike their mean, it can be combined.
type Stars struct {
	Count int
	Sum   float64
}

// Plus adds two lots of ratings.
func (s Stars) Plus(t Stars) Stars { return Stars{s.Count + t.Count, s.Sum + t.Sum} }

// Summary is two columns of the output.
type Summary struct {
	Ratings int
	Mean    string
}

// Summary gives the mean to four decimals.
func (s Stars) Summary() Summary {
	return Summary{s.Count, strconv.FormatFloat(s.Sum/float64(s.Count), 'f', 4, 64)}
}
