package main

import (
	"testing"

	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/mrtest"
)

func TestWordCount(t *testing.T) {
	mrtest.Table(t, job, []mrtest.Case[string, string, int]{
		{
			Name:     "words are counted over lines",
			Input:    []string{"the gate", "the river"},
			Want:     []mapreduce.Pair[string, int]{{Key: "gate", Value: 1}, {Key: "river", Value: 1}, {Key: "the", Value: 2}},
			Counters: mrtest.Counters{"Lines": 2},
		},
		{
			Name: "case and punctuation are kept",
			Text: "a\tA\fa,\r\n a",
			Want: []mapreduce.Pair[string, int]{{Key: "A", Value: 1}, {Key: "a", Value: 2}, {Key: "a,", Value: 1}},
		},
		{Name: "blank lines have no words", Input: []string{"", " \t "}},
	})
}
