package jobdef

import (
	"context"
	"errors"
	"io"

	"github.com/sluice/sluice/internal/codec"
	"github.com/sluice/sluice/internal/jobdef/wire"
	"github.com/sluice/sluice/internal/shuffle"
	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/task"
	"github.com/sluice/sluice/internal/task/guard"
)

// Middle is a [Keyed] of any types: what lies between mappers and reducers.
type Middle interface {
	// Shuffle makes the embedded engine's shuffle.
	Shuffle(ctx context.Context, j *Job, r Router, b Budget) Shuffle
	// WireWriter writes the emits of a mapper of one source as wire lines,
	// combining them within memory bytes.
	WireWriter(j *Job, w io.Writer, source int, r Router, memory int64) task.Sink
	// WireReader reads sorted wire lines.
	WireReader(j *Job, r io.Reader) task.Groups
	// Packer converts records to and from their packed form.
	Packer(j *Job) wire.Packer
	// Keys makes a sink that hands use each emit's packed key, which it must copy
	// to keep, and the size of the whole record.
	Keys(j *Job, use func(key []byte, size int)) task.Sink
	// Combines reports whether the job has a combiner.
	Combines() bool

	partitions() bool
	check(j *Job) error
}

// Budget is what a part of an engine may use.
type Budget struct {
	Memory  int64
	Workers int
	TempDir string
}

// Shuffle groups the emits of all map tasks by key.
type Shuffle interface {
	// Collector makes a sink for one map task after another.
	Collector() Collector
	// Groups reads one partition, once every collector is closed.
	Groups(partition int) task.Groups
	// Open is Groups with one reader for each lane, if there are any. See [shuffle.Shuffle.Open].
	Open(partition int, lanes func(cores int) []shuffle.Lane) []task.Groups
	// MaxOpen is how many partitions may then be open at once.
	MaxOpen() int
	Spilled() int64
	Stats() spec.Stats
	Close() error
}

// Collector is a [task.Sink] that outlasts a task.
type Collector interface {
	task.Sink
	// StartTask says which task the following emits are from, and which of Job.Sources.
	StartTask(ctx context.Context, source int) error
	EndTask()
}

// Keyed is the typed middle of a job.
type Keyed[K, V any] struct {
	Combine     func(a, b V) V
	PartitionBy func(K) string
}

// Combines implements [Middle].
func (m *Keyed[K, V]) Combines() bool { return m.Combine != nil }

func (m *Keyed[K, V]) partitions() bool { return m.PartitionBy != nil }

// Codecs gives the codecs of the job's keys and values.
func (m *Keyed[K, V]) Codecs(j *Job) (*codec.Codec[K], *codec.Codec[V], error) {
	role := codec.Value
	if j.SortValues {
		role = codec.SortedValue
	}
	key, keyErr := codec.New[K](codec.Key)
	value, valueErr := codec.New[V](role)
	return key, value, errors.Join(guard.Prefix("the mapper's key", keyErr), guard.Prefix("the mapper's value", valueErr))
}

func (m *Keyed[K, V]) check(j *Job) error {
	_, _, err := m.Codecs(j)
	if j.TotalOrder && m.PartitionBy != nil {
		err = errors.Join(err, errors.New("TotalOrder and PartitionBy both choose a key's reducer: keep one"))
	}
	return err
}

// config is only called on a job that has passed check.
func (m *Keyed[K, V]) config(j *Job) shuffle.Config[K, V] {
	key, value, _ := m.Codecs(j)
	return shuffle.Config[K, V]{Key: key, Value: value, Combine: m.Combine, SortValues: j.SortValues, Partitions: 1, Workers: 1}
}

// Shuffle implements [Middle].
func (m *Keyed[K, V]) Shuffle(ctx context.Context, j *Job, r Router, b Budget) Shuffle {
	c := m.config(j)
	c.Partitions, c.Memory, c.Workers, c.TempDir = r.Reducers, b.Memory, b.Workers, b.TempDir
	if r.Reducers > 1 {
		c.Partitioner = func() func([]byte) int { return m.packedPartitioner(j, r) }
	}
	return typedShuffle[K, V]{shuffle.New(ctx, c)}
}

type typedShuffle[K, V any] struct{ *shuffle.Shuffle[K, V] }

func (s typedShuffle[K, V]) Collector() Collector             { return s.Shuffle.Collector() }
func (s typedShuffle[K, V]) Groups(partition int) task.Groups { return s.Shuffle.Groups(partition) }

func (s typedShuffle[K, V]) Open(partition int, lanes func(int) []shuffle.Lane) (all []task.Groups) {
	for _, g := range s.Shuffle.Open(partition, lanes) {
		all = append(all, g)
	}
	return all
}

// Keys implements [Middle].
func (m *Keyed[K, V]) Keys(j *Job, use func(key []byte, size int)) task.Sink {
	c, pair := m.config(j), new(spec.Pair[K, V])
	var packed []byte
	return task.SinkFunc[K, V](func(key K, value V) {
		*pair = spec.Pair[K, V]{Key: key, Value: value}
		packed = c.Key.Pack(packed[:0], &pair.Key)
		n := len(packed)
		packed = c.Value.Pack(packed, &pair.Value)
		use(packed[:n], len(packed)+1)
	})
}

// WireWriter implements [Middle].
func (m *Keyed[K, V]) WireWriter(j *Job, out io.Writer, source int, r Router, memory int64) task.Sink {
	c, layout := m.config(j), j.Layout()
	c.Memory = memory
	var route wire.Route[K]
	if layout.Routed {
		route = wire.Route[K]{Fields: r.Fields(), Reducer: m.Partitioner(j, r)}
	}
	return wire.NewWriter(out, layout, source, route, c)
}

// WireReader implements [Middle].
func (m *Keyed[K, V]) WireReader(j *Job, r io.Reader) task.Groups {
	c := m.config(j)
	return wire.NewReader(r, j.Layout(), len(j.Sources), c.Key, c.Value)
}

// Packer implements [Middle].
func (m *Keyed[K, V]) Packer(j *Job) wire.Packer {
	c := m.config(j)
	return wire.NewPacker(j.Layout(), c.Key, c.Value)
}
