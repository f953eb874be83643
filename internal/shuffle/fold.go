package shuffle

import (
	"reflect"
	"unsafe"

	"github.com/sluice/sluice/internal/shuffle/mem"
	"github.com/sluice/sluice/internal/shuffle/run"
	"github.com/sluice/sluice/internal/shuffle/table"
)

// folding keeps one value for each key, by Combine.
type folding[K, V any] struct {
	in     *intake[K, V]
	budget int
	sorted bool // a flush takes a sorter too

	plain table.Table[V] // for values without pointers

	// Other values stay on the heap, where the garbage collector sees them.
	index   table.Table[uint32]
	boxes   []box[V]
	weight  int // of all boxes
	swell   int // the weight of a recent new value, for each packed byte
	scratch []byte
}

// A box holds a value that may grow. It is weighed each time its count doubles,
// and in between is taken to grow as it has so far.
type box[V any] struct {
	value               V
	count, weight, step int
}

func (f *folding[K, V]) absorb(n int) (full bool, err error) {
	in := f.in
	combine := in.cfg.Combine
	i, combining := 0, in.plain != nil
	defer func() {
		if err != nil || !combining {
			return
		}
		if v := recover(); v != nil {
			err = blame("Combine", in.cfg.Key, in.batch.Bytes(i), v)
		}
	}()
	if in.plain != nil {
		added := f.plain.Find(&in.batch, n)
		for j, p := range f.plain.Found[:n] {
			if i = j; added>>(j&63)&1 != 0 {
				*p = in.plain[j]
			} else {
				*p = combine(*p, in.plain[j])
			}
		}
		return f.plain.Size()+f.sortSize(f.plain.Len(), f.plain.KeyBytes()) > f.budget, nil
	}

	added := f.index.Find(&in.batch, n)
	for ; i < n; i++ {
		packed := in.packed[in.ends[i]:in.ends[i+1]]
		in.value = *new(V)
		in.cfg.Value.Unpack(packed, &in.value)
		if added>>i&1 != 0 {
			*f.index.Found[i] = uint32(len(f.boxes))
			f.add(len(packed))
			continue
		}
		b := &f.boxes[*f.index.Found[i]]
		combining = true
		b.value = combine(b.value, in.value)
		combining = false
		f.grew(b, len(packed))
	}
	// The garbage collector lets the heap reach twice what is live.
	heap := 2 * (f.weight + cap(f.boxes)*int(unsafe.Sizeof(box[V]{})))
	return heap+f.index.Size()+f.sortSize(f.index.Len(), f.index.KeyBytes()+f.weight/2) > f.budget, nil
}

func (f *folding[K, V]) sortSize(entries, bytes int) int {
	if !f.sorted {
		return entries * int(unsafe.Sizeof(f.in.value)+16) // the old table, while it grows
	}
	return entries*(run.Overhead+int(unsafe.Sizeof(f.in.value))) + bytes
}

// add boxes the intake's value, of so many packed bytes.
func (f *folding[K, V]) add(packed int) {
	packed++
	if len(f.boxes)%32 == 0 {
		f.swell = f.weigh(&f.in.value)/packed + 1
	}
	f.boxes = append(f.boxes, box[V]{value: f.in.value, count: 1, weight: f.swell * packed})
	f.weight += f.swell * packed
}

// grew notes that a value of so many packed bytes was folded into b.
func (f *folding[K, V]) grew(b *box[V], packed int) {
	growth := max(b.step, 2*packed)
	if b.count++; b.count&(b.count-1) == 0 {
		w := f.weigh(&b.value)
		growth, b.step = w-b.weight, w/b.count
	}
	b.weight += growth
	f.weight += growth
}

// weigh estimates the heap that *v refers to. Its packed size stands in for what
// a sample of its parts might miss.
func (f *folding[K, V]) weigh(v *V) int {
	if f.in.cfg.Value.Size() >= 0 {
		return 0
	}
	f.scratch = f.in.cfg.Value.Pack(f.scratch[:0], v)
	return max(footprint(reflect.ValueOf(v).Elem(), maxDepth), 2*len(f.scratch))
}

// each passes every key and value to visit, and forgets them.
func (f *folding[K, V]) each(visit func(key []byte, v *V)) {
	f.plain.Drain(visit)
	f.index.Drain(func(key []byte, i *uint32) { visit(key, &f.boxes[*i].value) })
	f.boxes, f.weight, f.scratch = nil, 0, nil
}

func (f *folding[K, V]) free() {
	f.plain.Free()
	f.index.Free()
	f.boxes = nil
}

// Folder combines the records of one goroutine, with no shuffle behind it.
type Folder[K, V any] struct {
	intake intake[K, V]
	folding[K, V]
	out func(key *K, value *V)
}

// NewFolder returns a folder that passes its contents to out, in no order,
// whenever they reach cfg.Memory and when it is closed. The pointers are valid
// during the call. Of cfg it needs only the codecs, Combine and Memory.
func NewFolder[K, V any](cfg Config[K, V], out func(key *K, value *V)) *Folder[K, V] {
	f := &Folder[K, V]{out: out}
	f.folding = folding[K, V]{in: &f.intake, budget: share(cfg.Memory, 1)}
	f.intake.init(cfg, f)
	return f
}

// Emit is like Collector.Emit.
func (f *Folder[K, V]) Emit() func(K, V) { return f.intake.emitter() }

// Close passes on what is left, and releases the memory.
func (f *Folder[K, V]) Close() error { return f.intake.close() }

func (f *Folder[K, V]) flush() error {
	var key K
	var value V // a copy, for the table's memory is not out's to keep
	var text mem.Strings
	f.each(func(packed []byte, v *V) {
		key, value = *new(K), *v
		f.intake.cfg.Key.UnpackString(text.Copy(packed), &key)
		f.out(&key, &value)
	})
	return nil
}
