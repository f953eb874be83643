package task

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/spec/record"
	"github.com/sluice/sluice/internal/task/guard"
)

// Sink is where a task's emits go. It is also an [Emitter] of the task's types.
// Whoever made it closes it, and the records are only safe once that succeeds.
type Sink interface{ Close() error }

// Emitter is the typed side of a [Sink]. Its implementations are marked noinline:
// the compiler would leave the calls in an inlined copy of their closure out of line.
type Emitter[K, V any] interface{ Emit() func(K, V) }

// MapTask describes one map task.
type MapTask struct {
	Source             int // the index in Config.Mappers
	Partition, Attempt int
	Tasks, AtOnce      int    // of the phase; 1 by default
	File               string // the task's fact; by default the name of In
	Path               string // the input's name in messages; by default File
	In                 spec.Split
	Out                Sink
	// Also opens the named outputs. Without it, what is written to them is dropped.
	Also Opener
	// Keep stores a bad record that is let through. By default it is logged.
	Keep func(Bad) error
	// BatchSize, unless 0, is the most records that a [Batched] mapper looks up in one call.
	BatchSize int
}

// Map runs one map task.
func (p *Process) Map(t MapTask) error {
	t.File = cmp.Or(t.File, t.In.Name())
	t.Path = cmp.Or(t.Path, t.File)
	facts := spec.Task{Phase: spec.Map, Partition: t.Partition, Attempt: t.Attempt, Tasks: t.Tasks, AtOnce: t.AtOnce, File: t.File, Path: spec.PathOf(t.In)}
	return p.task(facts, t.Also, InputRecords, func(r *run) error {
		if err := p.config.Mappers[t.Source].run(r, t); err != nil {
			return fmt.Errorf("%s: %w", t.Path, err)
		}
		return nil
	})
}

// Mapper is a [Mapping] of any types.
type Mapper interface {
	TypeName() string
	Targets() []any
	// Check finds what would go wrong in any task.
	Check() error
	// Peek reads the mapper's input.
	Peek() Peeker
	// Batches reports whether the mapper is a [Batched].
	Batches() bool
	run(*run, MapTask) error
}

// Mapping is a mapper and the format that it reads.
type Mapping[I, K, V any] struct {
	prototype
	input spec.Input[I]
	batch batching[I, K, V] // nil unless the prototype takes records in batches
}

type mapper[I, K, V any] interface {
	Map(I, func(K, V)) error
}

// function is a mapper that only calls a function, which is quicker called directly.
type function[I, K, V any] interface {
	Func(BuiltIn) func(I, func(K, V)) error
}

// NewMapping pairs a mapper with its input.
func NewMapping[I, K, V any](m mapper[I, K, V], input spec.Input[I]) *Mapping[I, K, V] {
	if b, ok := m.(batching[I, K, V]); ok {
		return &Mapping[I, K, V]{prototype{b.Prototype()}, input, b}
	}
	return &Mapping[I, K, V]{prototype{m}, input, nil}
}

// Batches implements [Mapper].
func (m *Mapping[I, K, V]) Batches() bool { return m.batch != nil }

// With returns the same mapper on another input.
func (m *Mapping[I, K, V]) With(input spec.Input[I]) *Mapping[I, K, V] {
	return &Mapping[I, K, V]{m.prototype, input, m.batch}
}

// Check implements [Mapper].
func (m *Mapping[I, K, V]) Check() error {
	err := spec.CheckFormat(m.input)
	if err != nil {
		err = fmt.Errorf("the input of %s: %w", m.TypeName(), err)
	}
	if m.batch != nil {
		err = errors.Join(err, m.batch.Check())
	}
	return errors.Join(checkWorker[K, V]("mapper", m.prototype), err)
}

// feeder is the state of one map task's loop.
type feeder[I, K, V any] struct {
	*run
	MapTask
	reader spec.Reader[I]
	framer framer
	_      [64]byte
	rec    I
	_      [64]byte
}

func (m *Mapping[I, K, V]) run(r *run, t MapTask) error {
	f := &feeder[I, K, V]{run: r, MapTask: t}
	out := emitter[K, V](r, t.Out)
	var blanks interface{ Blanks() int64 }
	defer func() {
		if blanks != nil && blanks.Blanks() > 0 {
			r.Count(BlankRows, blanks.Blanks())
		}
	}()
	err := guard.Protect(func() (err error) {
		if f.reader, _ = t.In.(spec.Reader[I]); f.reader == nil {
			f.reader, err = m.input.Open(t.In)
		}
		if err != nil {
			return err
		}
		blanks, _ = f.reader.(interface{ Blanks() int64 })
		f.framer, _ = f.reader.(framer)
		if f.reader = sampled(f.reader, t.In); r.setsAside() {
			out, err = staged(r, t.Out.(Emitter[K, V]).Emit())
			out = checked(r, out)
		}
		return err
	})
	if err != nil {
		return err
	}
	// An empty split runs no user code, so the first record comes before Setup.
	if err := guard.Protect(f.first); err != nil {
		return f.blame(err)
	}
	return work(r, m.prototype, out, func(worker any) error {
		_, gathers := worker.(flusher[K, V])
		return f.blame(guard.Protect(func() error {
			if m.batch == nil {
				return f.feed(worker.(mapper[I, K, V]), out, gathers)
			}
			ahead := m.batch.Start(r.ctx, worker, f.reader, f.rec, t.BatchSize)
			defer ahead.Stop()
			f.reader = ahead
			if err := f.first(); err != nil {
				return err
			}
			return f.feed(ahead, out, gathers)
		}))
	})
}

// errEnd is the end of the input, which an io.EOF from user code is not.
var errEnd = errors.New("no more records")

func (f *feeder[I, K, V]) first() error { return f.skipBad(f.reader.Read(&f.rec)) }

// skipBad takes the result of a Read, and reads on while records are bad.
func (f *feeder[I, K, V]) skipBad(err error) error {
	for ; err != nil; err = f.reader.Read(&f.rec) {
		if err == io.EOF {
			return errEnd
		}
		if !record.IsBad(err) {
			return err
		}
		f.done++
		if err := f.setAside(err); err != nil {
			return err
		}
		if f.poked.Load() {
			if err := f.answer(); err != nil {
				return err
			}
		}
	}
	return nil
}

var errBadAfterEmit = errors.New("a mapper that has Flush may emit what earlier records gave it, " +
	"so it cannot set a record aside after emitting: return Bad before emit")

// feed maps the record in hand and all that follow. A worker that gathers records
// may emit for earlier ones.
func (f *feeder[I, K, V]) feed(worker mapper[I, K, V], emit func(K, V), gathers bool) error {
	r, reader := f.run, f.reader
	r.staging = true
	defer func() { r.staging = false }()
	buffered, _ := reader.(spec.Buffered[I])
	for {
		r.done++
		err := worker.Map(f.rec, emit)
		if err == nil && buffered != nil && len(r.unsettled) == 0 {
			err = f.feedBuffered(buffered, worker, emit)
		}
		if err != nil {
			if gathers && len(r.unsettled) > 0 && record.IsBad(err) {
				return fmt.Errorf("%v (%w)", err, errBadAfterEmit)
			}
			if err := f.setAside(err); err != nil {
				return err
			}
			r.settle(false)
		} else if len(r.unsettled) > 0 {
			r.settle(true)
		}
		if r.poked.Load() {
			if err := r.answer(); err != nil {
				return err
			}
		}
		if err := reader.Read(&f.rec); err != nil {
			if err := f.skipBad(err); err != nil {
				return err
			}
		}
	}
}

// feedBuffered maps the records that are already decoded. It stops at one that needs
// more than that, which is then the current record.
func (f *feeder[I, K, V]) feedBuffered(b spec.Buffered[I], worker mapper[I, K, V], emit func(K, V)) error {
	r, records, taken := f.run, b.Buffered(), 0
	defer func() { // also in a panic, whose message names the record
		b.Discard(taken)
		r.done += int64(taken)
	}()
	if r.poked.Load() {
		return nil
	}
	if w, ok := worker.(function[I, K, V]); ok {
		for direct := w.Func(BuiltIn{}); taken < len(records); {
			taken++
			if err := direct(records[taken-1], emit); err != nil || len(r.unsettled) > 0 || r.poked.Load() {
				return err
			}
		}
	}
	for taken < len(records) {
		taken++
		if err := worker.Map(records[taken-1], emit); err != nil || len(r.unsettled) > 0 || r.poked.Load() {
			return err
		}
	}
	return nil
}

// blame adds the place and the text of the current record to err.
func (f *feeder[I, K, V]) blame(err error) error {
	if errors.Is(err, errEnd) {
		return nil
	}
	if f.ctx.Err() != nil {
		return err // finding the place may mean reading the file again
	}
	return AtRecord(f.reader, err)
}

// AtRecord adds to err the place and the text of what reader read last, unless
// that is not to blame.
func AtRecord[T any](reader spec.Reader[T], err error) error {
	if record.IsBlameless(err) {
		return err
	}
	place, text := reader.Last()
	if place == "" {
		return err
	}
	if text == "" {
		return fmt.Errorf("%s: %w", place, err)
	}
	return fmt.Errorf("%s: %w\n  record: %s", place, err, Excerpt(text))
}

// Excerpt quotes the start of text.
func Excerpt(text string) string {
	const most = 400
	if len(text) <= most {
		return fmt.Sprintf("%#q", text)
	}
	return fmt.Sprintf("%#q... (%d bytes)", text[:most], len(text))
}

// SinkFunc is a [Sink] that calls a function.
type SinkFunc[K, V any] func(K, V)

// Emit implements [Emitter].
func (f SinkFunc[K, V]) Emit() func(K, V) { return f }

// Close does nothing.
func (SinkFunc[K, V]) Close() error { return nil }
