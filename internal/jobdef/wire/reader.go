package wire

import (
	"errors"
	"io"
	"strings"

	"github.com/sluice/sluice/internal/codec"
	"github.com/sluice/sluice/internal/task"
	"github.com/sluice/sluice/internal/task/guard"
	"github.com/sluice/sluice/internal/text/lines"
)

var (
	errKeyOrder = errors.New("keys are out of order, so groups would be split: in a pipe, use LC_ALL=C sort; " +
		"under Hadoop, leave the key comparator at its default")
	errValueOrder = errors.New("a key's values are out of order: in a pipe, use LC_ALL=C sort on whole lines; " +
		"under Hadoop, give the settings that `submit -dry-run` prints")
	errNoSource = errors.New("the value does not start with the letter of a source")
)

// reader groups sorted lines. It is always one line ahead.
type reader[K, V any] struct {
	Layout
	ascii   bool
	sources int
	lines   *lines.Reader
	key     *codec.Codec[K]
	value   *codec.Codec[V]

	line               string
	keyText, valueText string
	valueAt            int // in line; past its end if it has no value
	started, ended     bool
	boundary           bool // whether the line in hand starts a group that Next has not entered
	spans              spans
	scratch            V
	err                error
}

// NewReader groups the sorted lines of r, which come from so many sources.
func NewReader[K, V any](r io.Reader, l Layout, sources int, key *codec.Codec[K], value *codec.Codec[V]) task.Groups {
	return &reader[K, V]{Layout: l, ascii: l.ASCII(), sources: sources, lines: lines.New(r), key: key, value: value}
}

// advance takes the next line in hand, and reports whether it has the same key.
func (r *reader[K, V]) advance() bool {
	if err := r.lines.Read(&r.line); err != nil {
		if r.ended = true; err != io.EOF {
			r.fail(err)
		}
		return false
	}
	line := r.line
	if r.Routed {
		_, line, _ = strings.Cut(line, "\t")
	}
	n := len(r.keyText)
	r.valueAt = len(r.line) - len(line) + n + 1
	if len(line) > n && line[n] == '\t' && line[:n] == r.keyText && r.started {
		return r.sameKey(line[n+1:])
	}
	key, value, _ := strings.Cut(line, "\t")
	if r.started && key == r.keyText {
		return r.sameKey(value)
	}
	if r.started && key < r.keyText {
		return r.fail(errKeyOrder)
	}
	r.valueAt += len(key) - n
	r.keyText, r.valueText, r.started, r.boundary = key, r.trim(value), true, true
	return false
}

// trim drops the TAB that Hadoop adds to a line that is all key.
func (r *reader[K, V]) trim(value string) string {
	if n := len(value) - 1; r.Sorted && n >= 0 && value[n] == '\t' {
		return value[:n]
	}
	return value
}

func (r *reader[K, V]) sameKey(value string) bool {
	if r.Sorted {
		if value = r.trim(value); value < r.valueText {
			return r.fail(errValueOrder)
		}
	}
	r.valueText = value
	return true
}

func (r *reader[K, V]) fail(err error) bool {
	r.ended, r.boundary = true, false
	r.err = guard.Prefix("the reducer's input", task.AtRecord(r.lines, err))
	return false
}

func (r *reader[K, V]) Next(key *K) bool {
	for !r.boundary && !r.ended {
		r.advance()
	}
	if r.ended {
		return false
	}
	r.boundary = false
	if err := r.key.ParseWire(r.keyText, key, r.ascii); err != nil {
		return r.fail(guard.Prefix("key", err))
	}
	return true
}

func (r *reader[K, V]) Values(yield func(V) bool) {
	for more := true; more; more = yield(r.scratch) && r.sprint(yield) && r.advance() {
		text := r.valueText
		if r.Sourced {
			if text == "" || int(text[0]-'a') >= r.sources {
				r.fail(errNoSource)
				return
			}
			text = text[1:]
		}
		if err := r.value.ParseWire(text, &r.scratch, r.ascii); err != nil {
			r.fail(guard.Prefix("value", err))
			return
		}
	}
}

// sprint yields the values of the lines at hand that start as the current one
// does, and reports whether yield wants more. It stores no pointer for a line,
// and leaves any that is out of the ordinary to advance.
func (r *reader[K, V]) sprint(yield func(V) bool) bool {
	text, n := r.lines.Peek(), r.valueAt
	if n > len(r.line) || len(text) < n || text[:n] != r.line[:n] {
		return true
	}
	skip := 0
	if r.Sourced {
		skip = 1
	}
	for found := len(r.spans); found == len(r.spans); text = r.lines.Peek() {
		found = findValues(&r.spans, text, r.line[:n], r.valueText, r.Sorted)
		taken, more := 0, true
		for ; taken < found && more; taken++ {
			value := text[r.spans[taken].start:r.spans[taken].end]
			if r.Sourced && (value == "" || int(value[0]-'a') >= r.sources) || r.value.ParseWire(value[skip:], &r.scratch, r.ascii) != nil {
				break
			}
			more = yield(r.scratch)
		}
		if taken > 0 {
			last := r.spans[taken-1]
			r.valueText = text[last.start:last.end]
			r.lines.Skip(taken, last.next)
		}
		if !more || taken < found {
			return more
		}
	}
	return true
}

func (r *reader[K, V]) Err() error { return r.err }
func (r *reader[K, V]) Close()     {}
