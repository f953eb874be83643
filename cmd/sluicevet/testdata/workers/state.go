package workers

import (
	"iter"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/sluice/sluice/cmd/sluicevet/testdata/helper"
	"github.com/sluice/sluice/mapreduce"
)

var (
	seen          = map[string]bool{}
	total, nextID atomic.Int64
	cache         sync.Map
	mu            sync.Mutex
	memo          = map[string]int{}
	once          sync.Once
	table, lazy   []int
	pool          = sync.Pool{New: func() any { return new([]byte) }}
)

func loadLazy() { lazy = []int{1} }

func cached(s string) int {
	once.Do(func() { table = []int{1} })
	once.Do(loadLazy)
	pool.Put(pool.Get())
	cache.Store(s, 1)
	mu.Lock()
	defer mu.Unlock()
	remember(s)
	return memo[s] + table[0] + lazy[0]
}

func remember(s string) { memo[s] = len(s) }

type Globals struct{}

func (Globals) Map(line string, emit emit) error {
	seen[line] = true              // want: writes the package variable seen
	total.Add(1)                   // want: which Globals.Reduce reads
	emit(line, int(nextID.Add(1))) // want: starts again in each process
	emit(line, cached(line))
	return nil
}

func (Globals) Reduce(key string, _ iter.Seq[int], emit emit) error {
	emit(key, int(total.Load())+cached(key))
	return nil
}

func scratchCombiner() any {
	var scratch []int
	return mapreduce.New("j", Globals{}, Globals{}).Combine(func(a, b int) int {
		scratch = append(scratch[:0], a, b) // want: the captured variable scratch
		sum := 0
		sum += a
		return sum + b
	})
}

type Copied struct {
	count, limit, best int
	words, scratch     []string
	byWord             map[string]int
	shared             *struct{ n int }
}

func (c Copied) Setup() error {
	c.byWord = map[string]int{} // want: Copied.Setup has a value receiver
	return nil
}

func (c *Copied) keep(word string) { c.words = append(c.words, word) }

func (c Copied) Map(line string, emit emit) error {
	c.count++ // want: this change to c.count is lost
	if len(line) > c.best {
		c.best = len(line) // want: c.best
	}
	c.keep(line) // want: value receiver
	if c.limit == 0 {
		c.limit = 10
	}
	c.scratch = strings.Fields(line)
	c.byWord[line]++
	c.shared.n++
	emit(c.scratch[0], c.limit)
	return nil
}

type Spawner struct{}

func inBackground(line string, out func(string, int)) { go out(line, 1) }

func (Spawner) Map(line string, emit func(string, int)) error {
	go func() { emit(line, 1) }()         // want: calls emit on another goroutine
	inBackground(line, emit)              // want: another goroutine
	send := func(w string) { emit(w, 1) } // want: another goroutine
	helper.Parallel(strings.Fields(line), send)
	helper.Serial(strings.Fields(line), func(w string) { emit(w, 1) })
	results := make(chan int)
	go func() { results <- len(line) }()
	emit(line, <-results)
	return nil
}

type limits struct {
	Min int `inject:""`
}

type Tags struct {
	limits
	cfg    *limits            // want: out of reach
	Lines  *mapreduce.Counter // want: no inject tag
	Max    int                `injec:""`   // want: misspelt
	Top    int                `inject: ""` // want: misspelt
	Swap   int                `inejct:""`  // want: misspelt
	Name   string             `json:"inject" index:"" insert:""`
	byHand *mapreduce.Counter
}

func (t *Tags) Map(string, emit) error {
	t.byHand = t.Lines
	return nil
}
