package mapreduce

import (
	"strings"
	"sync"
	"sync/atomic"
)

// Counter is a sum that is safe for concurrent use.
type Counter struct {
	sum atomic.Int64
	// A task counts by itself, so that tasks share no cache line, and publishes now and then.
	ended     atomic.Bool // its task will publish no more
	mu        sync.Mutex
	published int64
	total     *Counter
	_         [24]byte
}

const untagged = "the counter is nil: tag its field `inject:\"\"` or, in a unit test, set it with new"

// Add adds n.
func (c *Counter) Add(n int64) {
	if c == nil {
		panic(untagged)
	}
	if c.sum.Add(n); c.ended.Load() {
		c.publish()
	}
}

// Value is the sum so far.
func (c *Counter) Value() int64 { return c.sum.Load() }

func (c *Counter) publish() {
	c.mu.Lock()
	defer c.mu.Unlock()
	sum := c.sum.Load()
	c.total.sum.Add(sum - c.published)
	c.published = sum
}

// Counters is a set of counters by name, and is safe for concurrent use.
type Counters struct {
	mu     sync.Mutex
	byName map[string]*Counter
	totals *Counters // nil unless they are a task's
	ended  bool
}

// Get returns the counter of that name, making it if need be.
func (s *Counters) Get(name string) *Counter {
	if s == nil {
		panic(untagged)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.byName[name]
	if c == nil {
		if s.byName == nil {
			s.byName = map[string]*Counter{}
		}
		c, name = new(Counter), strings.Clone(name)
		if s.totals != nil {
			c.total = s.totals.Get(name)
			c.ended.Store(s.ended)
		}
		s.byName[name] = c
	}
	return c
}

// TaskCounters makes the counters of one task, which add to totals.
func TaskCounters(totals *Counters) *Counters { return &Counters{totals: totals} }

// Publish adds to the totals what a task has counted since it last did. After
// the last time, a counter that user code has kept adds to them at once.
func Publish(s *Counters, last bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ended = last
	for _, c := range s.byName {
		c.ended.Store(last)
		c.publish()
	}
}

// Values gives the sums of s, by what rename makes of their names.
func Values(s *Counters, rename func(string) string) map[string]int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	values := make(map[string]int64, len(s.byName))
	for name, c := range s.byName {
		values[rename(name)] += c.Value()
	}
	return values
}
