package main

import (
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/stretchr/testify/assert"

	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/mrtest"
)

func TestFlow(t *testing.T) {
	got, counters := mrtest.Flow(t, tfidf(),
		mrtest.InputText("a.txt", "gate gate\nriver"),
		mrtest.InputText("b.txt", "river"),
		mrtest.InputText("empty.txt", ""))

	want := []mapreduce.Pair[Term, float64]{
		{Key: Term{"a.txt", "gate"}, Value: 2.0 / 3 * math.Log(3)},
		{Key: Term{"a.txt", "river"}, Value: 1.0 / 3 * math.Log(1.5)},
		{Key: Term{"b.txt", "river"}, Value: math.Log(1.5)},
	}
	assert.Empty(t, cmp.Diff(want, got, cmpopts.EquateApprox(1e-12, 0)))
	assert.EqualValues(t, 3, counters["files"]["Files"])
}

func TestScores(t *testing.T) {
	type count = mapreduce.Pair[Term, int]
	mrtest.Table(t, scoreJob(), []mrtest.Case[count, Term, float64]{
		{
			Name:  "a word in every file marks none",
			Input: []count{{Key: Term{"b", "the"}, Value: 1}, {Key: Term{"a", "the"}, Value: 2}},
			Want:  []mapreduce.Pair[Term, float64]{{Key: Term{"a", "the"}}, {Key: Term{"b", "the"}}},
		},
		{
			Name:  "a word in one",
			Input: []count{{Key: Term{"a", "mill"}, Value: 2}},
			Want:  []mapreduce.Pair[Term, float64]{{Key: Term{"a", "mill"}, Value: math.Log(2) / 2}},
		},
	}, mrtest.File("lengths", "a\t4\nb\t1\n"), mrtest.Param("files", 2))
}
