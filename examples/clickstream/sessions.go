package main

import (
	"iter"
	"time"

	"github.com/sluice/sluice/di"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/format"
)

// Event is one line of the log. Events sort by time, and then by ID.
type Event struct {
	Time     time.Time
	ID       string
	Customer int64
	Page     string `sort:"-"`
	Cents    int64  `sort:"-"`
}

// Session is a run of one customer's events with no long pause.
type Session struct {
	Customer   int64
	Country    string
	Start, End time.Time
	Landing    string
	Events     int
	Cents      int64
}

// Reject is an event that belongs to no session.
type Reject struct {
	Event
	Reason string
}

func byCustomer(e Event) (int64, Event, bool) { return e.Customer, e, true }

// Sessions gets each customer's events in order.
type Sessions struct {
	Countries  Countries             `inject:""`
	Pause      time.Duration         `inject:""`
	Rejects    mapreduce.Out[Reject] `inject:""`
	Duplicates *mapreduce.Counter    `inject:""`
}

func (s *Sessions) Reduce(customer int64, events iter.Seq[Event], emit mapreduce.Emit[mapreduce.None, Session]) error {
	country, known := s.Countries[customer]
	var open Session
	var last Event
	for e := range events {
		switch {
		case e.ID == last.ID && e.Time.Equal(last.Time): // delivered twice
			s.Duplicates.Add(1)
		case !known:
			s.Rejects(Reject{e, "unknown customer"})
		case e.Cents < 0:
			s.Rejects(Reject{e, "negative amount"})
		default:
			if open.Events > 0 && e.Time.Sub(open.End) > s.Pause {
				emit(mapreduce.None{}, open)
				open.Events = 0
			}
			if open.Events == 0 {
				open = Session{Customer: customer, Country: country, Start: e.Time, Landing: e.Page}
			}
			open.End, open.Events, open.Cents = e.Time, open.Events+1, open.Cents+e.Cents
		}
		last = e
	}
	if open.Events > 0 {
		emit(mapreduce.None{}, open)
	}
	return nil
}

var sessions = mapreduce.New("sessions", mapreduce.FilterMap(byCustomer), &Sessions{}).
	Input(format.JSONLines[Event]()).
	SortValues().
	Output(format.Parquet[mapreduce.Pair[mapreduce.None, Session]]()).
	Also(mapreduce.To("rejects", format.Parquet[Reject]())).
	File("customers", "a Parquet table with the columns id and country").
	Param("pause", 30*time.Minute, "the longest wait within a session").
	Share(func(c *di.Container) { di.Provide(c, LoadCountries) })
