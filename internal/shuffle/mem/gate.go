package mem

import (
	"context"
	"slices"
	"sync"
)

// Gate limits how many tasks run at once, and the memory that they hold together.
//
// What a task needs often shows only as it runs, so it may ask for more, and then
// waits for room. Older tasks are served first, and the oldest never waits. So
// tasks cannot deadlock, and those that each need more than there is run one at a time.
type Gate struct {
	maxTasks int
	memory   int64

	mu      sync.Mutex
	free    int64
	tickets []*Ticket     // oldest first
	changed chan struct{} // closed when a waiting task should look again; nil if none waits
}

// NewGate returns a gate for so many tasks and bytes.
func NewGate(tasks int, memory int64) *Gate {
	return &Gate{maxTasks: int(min(int64(tasks), max(memory/minReading, 1))), memory: memory, free: memory}
}

// MaxTasks is the most tasks that can run at once.
func (g *Gate) MaxTasks() int { return g.maxTasks }

// Use is what a task needs memory for. It needs the sum of its largest request for each.
type Use int

// The uses.
const (
	Reading Use = iota
	Decompressing
	InputFormat
	Emitting
	OutputFormat
	NamedOutputs
	Compressing
	Fetching
	Uploading
	uses
)

// minReading covers the buffers of a task whose records are small.
const minReading = 1 << 20

// Ticket is one task's place at a [Gate].
type Ticket struct {
	gate    *Gate
	held    int64
	needs   [uses]int64
	waiting int // goroutines
}

type ticketKey struct{}

// Enter waits for room for a task that is expected to need so many bytes. It
// returns the task's ticket, and the context to pass to [Reserve].
func (g *Gate) Enter(ctx context.Context, expected int64) (context.Context, *Ticket, error) {
	t := &Ticket{gate: g, needs: [uses]int64{Reading: minReading}}
	g.mu.Lock()
	g.tickets = append(g.tickets, t)
	err := t.hold(ctx, max(expected, minReading))
	g.mu.Unlock()
	if err != nil {
		t.Leave()
		return nil, nil, err
	}
	return context.WithValue(ctx, ticketKey{}, t), t, nil
}

// Reserve waits until the task of ctx may hold so many bytes for one use. It does
// nothing outside a task that passed a gate, and fails only if ctx is done.
func Reserve(ctx context.Context, use Use, bytes int64) error {
	t, ok := ctx.Value(ticketKey{}).(*Ticket)
	if !ok {
		return nil
	}
	t.gate.mu.Lock()
	defer t.gate.mu.Unlock()
	t.needs[use] = max(t.needs[use], min(bytes, 1<<50)) // sums must not overflow
	return t.hold(ctx, t.need())
}

// ungated is the share of a task that has passed no gate, as under Hadoop.
const ungated = 48 << 20

// Share is how many bytes the task of ctx can hold if all others hold as many. It
// sizes the buffers that only make a task faster.
func Share(ctx context.Context) int64 {
	if t, ok := ctx.Value(ticketKey{}).(*Ticket); ok {
		return t.gate.memory / int64(t.gate.maxTasks)
	}
	return ungated
}

func (t *Ticket) need() (sum int64) {
	for _, n := range t.needs {
		sum += n
	}
	return sum
}

// hold waits until t holds at least so many bytes. The gate must be locked.
func (t *Ticket) hold(ctx context.Context, bytes int64) error {
	g := t.gate
	for bytes > t.held {
		place := slices.Index(g.tickets, t)
		if place < 0 {
			return nil // it has left
		}
		if place == 0 || place < g.maxTasks && bytes-t.held <= g.free && !anyWaiting(g.tickets[:place]) {
			g.free, t.held = g.free-(bytes-t.held), bytes
			g.wake()
			return nil
		}
		if g.changed == nil {
			g.changed = make(chan struct{})
		}
		changed := g.changed
		t.waiting++
		g.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
		g.mu.Lock()
		if t.waiting--; ctx.Err() != nil {
			g.wake()
			return context.Cause(ctx)
		}
	}
	return nil
}

func anyWaiting(tickets []*Ticket) bool {
	return slices.ContainsFunc(tickets, func(t *Ticket) bool { return t.waiting > 0 })
}

func (g *Gate) wake() {
	if g.changed != nil {
		close(g.changed)
		g.changed = nil
	}
}

// Crowded reports whether a task is waiting for room.
func (g *Gate) Crowded() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return anyWaiting(g.tickets)
}

// Leave gives up the task's place, and returns how many bytes it needed. It may
// be called again.
func (t *Ticket) Leave() (needed int64) {
	g := t.gate
	g.mu.Lock()
	defer g.mu.Unlock()
	g.tickets = slices.DeleteFunc(g.tickets, func(other *Ticket) bool { return other == t })
	g.free, t.held = g.free+t.held, 0
	g.wake()
	return t.need()
}
