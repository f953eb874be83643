package jobdef

import (
	"iter"

	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/task"
)

// Side turns the values of one source of a join into that side of a row.
func Side[K, T, Row any](row func(*T) Row) Filter {
	return func(out task.Sink) task.Sink {
		emit, held := out.(task.Emitter[K, Row]).Emit(), new(T)
		return task.SinkFunc[K, T](func(key K, value T) {
			*held = value // the sink captures it at once
			emit(key, row(held))
		})
	}
}

// Pairing turns each key's left values, which come first, and its right values into
// the rows of a join. Closing the result leaves its input open.
func Pairing[K, L, R any](outer bool) func(task.Groups) task.Groups {
	return func(in task.Groups) task.Groups {
		p := &pairing[K, L, R]{Groups: in, outer: outer}
		// A key is known to have rows only part way through its values, so they are
		// read by a coroutine, which can pause there.
		p.next, p.stop = iter.Pull(p.chunks)
		return p
	}
}

// chunkRows is how many rows are worth a switch to the coroutine and back.
const chunkRows = 128

type pairing[K, L, R any] struct {
	task.Groups
	outer bool
	next  func() (chunk[L, R], bool)
	stop  func()
	key   K
	more  bool // whether the key has rows after those in hand
	rows  []spec.Joined[L, R]
	skip  bool // the reducer wants no more of the key's rows
}

// chunk is some rows of one key. A key's first chunk is not empty.
type chunk[L, R any] struct {
	rows []spec.Joined[L, R]
	more bool
}

func (p *pairing[K, L, R]) chunks(yield func(chunk[L, R]) bool) {
	in := p.Groups.(task.Grouper[K, spec.Joined[L, R]])
	var lefts []*L
	var rows []spec.Joined[L, R]
	wanted, hasRight := true, false
	add := func(row spec.Joined[L, R]) bool {
		if len(rows) == chunkRows {
			wanted, rows = yield(chunk[L, R]{rows, true}), rows[:0]
		}
		rows = append(rows, row)
		return wanted && !p.skip
	}
	pair := func(right *R) bool {
		for _, left := range lefts {
			if !add(spec.Joined[L, R]{Left: left, Right: right}) {
				return false
			}
		}
		return true
	}
	take := func(v spec.Joined[L, R]) bool {
		if v.Right == nil {
			lefts = append(lefts, v.Left)
			return true
		}
		if hasRight = true; len(lefts) > 0 {
			return pair(v.Right)
		}
		// A test may give a reducer whole rows.
		return (p.outer || v.Left != nil) && add(v)
	}
	for wanted && in.Next(&p.key) {
		lefts, rows, hasRight, p.skip = lefts[:0], rows[:0], false, false
		if in.Values(take); p.outer && !hasRight {
			pair(nil)
		}
		wanted = wanted && (len(rows) == 0 || yield(chunk[L, R]{rows, false}))
	}
}

func (p *pairing[K, L, R]) pull() bool {
	c, ok := p.next()
	p.rows, p.more = c.rows, c.more
	return ok
}

func (p *pairing[K, L, R]) Next(key *K) bool {
	for p.more {
		p.skip = true
		p.pull()
	}
	ok := p.pull()
	*key = p.key
	return ok
}

func (p *pairing[K, L, R]) Values(yield func(spec.Joined[L, R]) bool) {
	for more := true; more; more = p.more && p.pull() {
		for _, row := range p.rows {
			if !yield(row) {
				return
			}
		}
	}
}

func (p *pairing[K, L, R]) Close() { p.stop() }
