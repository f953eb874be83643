package mapreduce

import (
	"maps"
	"strings"
	"sync"
	"sync/atomic"
)

// Counter is a sum. Unless a task owns it, it is safe for concurrent use.
type Counter struct {
	shared    atomic.Int64
	own       int64
	published int64
	owned     bool
	_         [39]byte // a cache line each, so that workers do not share one
}

// Add adds n.
func (c *Counter) Add(n int64) {
	if c.owned {
		c.own += n
	} else {
		c.shared.Add(n)
	}
}

// Value is the sum so far.
func (c *Counter) Value() int64 { return c.own + c.shared.Load() }

// Counters is a set of counters by name. Unless a task owns it, it is safe for
// concurrent use.
type Counters struct {
	mu     sync.Mutex
	byName map[string]*Counter
	owned  bool
}

// Get returns the counter of that name, making it if need be.
func (s *Counters) Get(name string) *Counter {
	if !s.owned {
		s.mu.Lock()
		defer s.mu.Unlock()
	}
	c := s.byName[name]
	if c == nil {
		if s.byName == nil {
			s.byName = map[string]*Counter{}
		}
		c = &Counter{owned: s.owned}
		s.byName[strings.Clone(name)] = c
	}
	return c
}

// TaskCounters makes the counters of one task.
func TaskCounters() *Counters { return &Counters{owned: true} }

// Publish adds to totals what a task has counted since it last did.
func Publish(s, totals *Counters) {
	for name, c := range s.byName {
		totals.Get(name).Add(c.own - c.published)
		c.published = c.own
	}
}

// Values gives the sums of s, by what rename makes of their names.
func Values(s *Counters, rename func(string) string) map[string]int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	values := make(map[string]int64, len(s.byName))
	for name, c := range maps.All(s.byName) {
		values[rename(name)] += c.Value()
	}
	return values
}
