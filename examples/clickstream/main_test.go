package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/mrtest"
)

type row = mapreduce.Pair[mapreduce.None, Session]

var countries = mrtest.Bind(Countries{1: "NZ", 2: "PT"})

func at(minute int) time.Time { return time.Date(2027, 1, 3, 9, minute, 0, 0, time.UTC) }

func TestSessions(t *testing.T) {
	home, pay := Event{at(0), "a", 1, "/home", 0}, Event{at(30), "b", 1, "/pay", 1500}
	stranger, refund := Event{at(5), "c", 9, "/home", 0}, Event{at(6), "d", 1, "/pay", -700}
	mrtest.Table(t, sessions, []mrtest.Case[Event, mapreduce.None, Session]{
		{
			Name:     "out of order, and one delivered twice",
			Input:    []Event{pay, home, pay},
			Want:     []row{{Value: Session{1, "NZ", at(0), at(30), "/home", 2, 1500}}},
			Counters: mrtest.Counters{"Duplicates": 1},
		},
		{
			Name:  "a long pause ends a session",
			Input: []Event{home, pay},
			With:  []mrtest.Option{mrtest.Param("pause", 29*time.Minute)},
			Want: []row{
				{Value: Session{1, "NZ", at(0), at(0), "/home", 1, 0}},
				{Value: Session{1, "NZ", at(30), at(30), "/pay", 1, 1500}},
			},
		},
		{
			Name:  "each reject is kept once",
			Input: []Event{home, stranger, refund, stranger},
			Want:  []row{{Value: Session{1, "NZ", at(0), at(0), "/home", 1, 0}}},
			With:  []mrtest.Option{mrtest.WantOutput("rejects", Reject{refund, "negative amount"}, Reject{stranger, "unknown customer"})},
		},
		{Name: "a line that is cut off", Text: `{"id":"a","time":"2027-01`, Err: "line 1"},
	}, countries)
}

func TestSummary(t *testing.T) {
	got, _ := mrtest.Flow(t, clickstream(), countries, mrtest.Input("clicks",
		Event{at(0), "a", 1, "/home", 0}, Event{at(50), "b", 1, "/pay", 1500}, Event{at(9), "c", 2, "/pay", 700}))
	assert.Equal(t, []mapreduce.Pair[Market, Totals]{
		{Key: Market{"NZ"}, Value: Totals{2, 2, 1500}},
		{Key: Market{"PT"}, Value: Totals{1, 1, 700}},
	}, got)
}
