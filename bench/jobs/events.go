package main

import (
	"iter"
	"slices"
	"strings"

	"github.com/sluice/sluice/mapreduce"
)

// Each mapper's record has just the columns that it needs.
type (
	event struct {
		ID               string
		Account, Visitor int
		Kind             string
		Amount           int
		Stamp            int64
		URL, Note, Tags  string
	}
	payment struct {
		Kind   string
		Amount int
	}
	review struct {
		Product int
		Text    string
	}
	habit struct {
		Kind    string
		Visitor int
	}
	purchase struct {
		habit
		Amount int
	}
	visit      struct{ URL string }
	identified struct{ ID string }
	activity   struct {
		Account int
		Stamp   int64
	}
	annotated struct {
		Visitor    int
		Note, Tags string
	}
	priced struct {
		ID, URL string
		Amount  int
	}
	remark struct {
		Note string
		Tags []string
	}
	gap struct {
		Count   int
		Longest int64
	}
)

type copier struct{}

func (copier) Map(e event, emit mapreduce.Emit[none, event]) error {
	emit(none{}, e)
	return nil
}

type byKind struct{}

func (byKind) Map(p payment, emit mapreduce.Emit[string, int]) error {
	emit(p.Kind, p.Amount)
	return nil
}

type byProduct struct{}

func (byProduct) Map(r review, emit mapreduce.Emit[int, int]) error {
	emit(r.Product, len(r.Text))
	return nil
}

type byHabit struct{}

func (byHabit) Map(p purchase, emit mapreduce.Emit[habit, int]) error {
	emit(p.habit, p.Amount)
	return nil
}

type byURL struct{}

func (byURL) Map(v visit, emit mapreduce.Emit[string, int]) error {
	emit(v.URL, 1)
	return nil
}

type byID struct{}

func (byID) Map(e identified, emit mapreduce.Emit[string, int]) error {
	emit(e.ID, 1)
	return nil
}

type byAccount struct{}

func (byAccount) Map(a activity, emit mapreduce.Emit[int, int64]) error {
	emit(a.Account, a.Stamp)
	return nil
}

type longestGap struct{}

func (longestGap) Reduce(account int, stamps iter.Seq[int64], emit mapreduce.Emit[int, gap]) error {
	var g gap
	var last int64
	for stamp := range stamps {
		if g.Count++; g.Count > 1 {
			g.Longest = max(g.Longest, stamp-last)
		}
		last = stamp
	}
	emit(account, g)
	return nil
}

type byVisitor struct{}

func (byVisitor) Map(a annotated, emit mapreduce.Emit[int, remark]) error {
	emit(a.Visitor, remark{a.Note, strings.Split(a.Tags, "+")})
	return nil
}

type digest struct{}

func (digest) Reduce(visitor int, remarks iter.Seq[remark], emit mapreduce.Emit[int, string]) error {
	var parts []string
	for r := range remarks {
		parts = append(parts, r.Note+":"+r.Tags[len(r.Tags)-1])
	}
	slices.Sort(parts)
	emit(visitor, strings.Join(parts, ","))
	return nil
}

type cheap struct{}

func (cheap) Map(p priced, emit mapreduce.Emit[none, priced]) error {
	if p.Amount < 50_000 {
		p.Amount *= 2
		emit(none{}, p)
	}
	return nil
}
