package shuffle

import (
	"reflect"
	"unsafe"

	"github.com/sluice/sluice/internal/shuffle/mem"
	"github.com/sluice/sluice/internal/shuffle/run"
	"github.com/sluice/sluice/internal/shuffle/table"
)

// combineTable keeps one value for each key, by Combine. Plain values lie in the
// table. Others stay on the heap, where the garbage collector sees them, and the
// table holds their indexes.
type combineTable[K, V any] struct {
	in     *emitBuffer[K, V]
	budget func() int

	boxes       []box[V]
	indexes     [table.BatchSize]int // of the batch's boxes
	weight      int                  // of all boxes
	combined    int                  // records, since the last flush
	packedIn    int                  // their values, in packed bytes
	heapPerByte int                  // the weight of a recent new value, for each packed byte
	scratch     []byte
}

// A box holds a value that may grow. Its weight, the heap that it refers to, is
// measured each time its count or its estimate doubles, and extrapolated between.
type box[V any] struct {
	value               V
	count, weight, step int
	recheck             int // the weight at which it is measured again
	packed              int // bytes that have gone into it
}

// spareShare divides a budget into what a table may take to be quicker.
const spareShare = 8

func newCombineTable[K, V any](in *emitBuffer[K, V], budget func() int) combineTable[K, V] {
	if in.plain() {
		in.table.Init(unsafe.Sizeof(in.value), budget()/spareShare)
	} else {
		in.table.Init(unsafe.Sizeof(0), budget()/spareShare)
	}
	if in.valueForm == general {
		in.immutable = newImmutable[V]()
	}
	return combineTable[K, V]{in: in, budget: budget}
}

func (f *combineTable[K, V]) addBatch(n int) (full bool, err error) {
	in, t := f.in, &f.in.table
	combine, combining := in.cfg.Combine, -1
	defer func() {
		if combining < 0 {
			return
		}
		if v := recover(); v != nil {
			err = in.panicError("Combine", in.keys.At(combining), v)
		}
	}()
	if n == 0 {
		return false, nil
	}
	t.Find(&in.keys, n)
	if in.copies != nil {
		combinePlain(t.Value(0), t.Found[:n], in.copies, combine, &combining)
		return f.used() > f.budget(), nil
	}
	boxes := f.indexes[:n]
	numberBoxes(boxes, t, len(f.boxes), unsafe.Pointer(unsafe.SliceData(f.boxes)), unsafe.Sizeof(f.boxes[0]))
	if in.immutable != nil {
		f.addImmutable(boxes, &combining)
		return f.used() > f.budget(), nil
	}
	f.combined, f.packedIn = f.combined+n, f.packedIn+in.ends[n]
	for i, index := range boxes {
		packed := in.values[in.ends[i]:in.ends[i+1]]
		in.cfg.Value.Unpack(packed, &in.value)
		if index == len(f.boxes) {
			f.add(len(packed))
			continue
		}
		b := &f.boxes[index]
		combining = i
		b.value = combine(b.value, in.value)
		combining = -1
		f.grew(b, len(packed))
	}
	return f.used() > f.budget(), nil
}

// numberBoxes gives the index of the box of each key that t has just found, numbering new
// ones from next. It starts to fetch the others, which lie size bytes apart from first.
func numberBoxes(indexes []int, t *table.Table, next int, first unsafe.Pointer, size uintptr) {
	var offsets [table.BatchSize]uintptr
	old := next
	for i, found := range t.Found[:len(indexes)] {
		index := (*int)(t.Value(found))
		if found.Added() {
			*index = next
			next++
		}
		indexes[i], offsets[i] = *index, uintptr(min(*index, old-1))*size
	}
	if old > 0 && t.IsCold() {
		mem.PrefetchAll(first, &offsets[0], len(indexes), min(size/2, 64))
	}
}

// combinePlain combines values into the table whose first value is at base. It
// calls no method of the table, since none would be inlined.
func combinePlain[V any](base unsafe.Pointer, found []table.Entry, values *[table.BatchSize]V, combine func(a, b V) V, combining *int) {
	for i, e := range found {
		if e&1 != 0 {
			*(*V)(unsafe.Add(base, e-1)) = values[uint8(i)]
			continue
		}
		p := (*V)(unsafe.Add(base, e))
		*combining = i
		*p = combine(*p, values[uint8(i)])
	}
}

// used returns the memory that a flush into a sorter would need now.
func (f *combineTable[K, V]) used() int {
	t := &f.in.table
	sorter := t.Len()*(run.Overhead+int(unsafe.Sizeof(f.in.value))) + t.KeyBytes() + f.weight/2
	heap := f.weight + cap(f.boxes)*int(unsafe.Sizeof(f.boxes[0]))
	return t.Size() + sorter + 2*heap // the garbage collector lets the heap double
}

// add boxes the emitBuffer's value, of so many packed bytes.
func (f *combineTable[K, V]) add(packed int) {
	packed++
	if len(f.boxes)%32 == 0 {
		f.heapPerByte = f.measure(&f.in.value, packed)/packed + 1
	}
	f.boxes = append(f.boxes, box[V]{value: f.in.value, count: 1, weight: f.heapPerByte * packed, packed: packed})
	f.weight += f.heapPerByte * packed
}

// grew notes that a value of so many packed bytes was combined into b.
func (f *combineTable[K, V]) grew(b *box[V], packed int) {
	if f.in.size >= 0 {
		return
	}
	b.packed += packed
	growth := max(b.step, 2*packed)
	if b.count++; b.count&(b.count-1) == 0 || b.weight > b.recheck {
		w := f.measure(&b.value, b.packed)
		growth, b.step, b.recheck = w-b.weight, w/b.count, 2*w+1024
	}
	b.weight += growth
	f.weight += growth
}

// measure estimates the heap that *v refers to, given the packed bytes that went
// into it.
func (f *combineTable[K, V]) measure(v *V, packed int) int {
	if f.in.size >= 0 {
		return 0
	}
	w := footprint(reflect.ValueOf(v).Elem(), maxDepth)
	if w < packed { // either Combine dropped some, or the sample missed them
		f.scratch = f.in.cfg.Value.Pack(f.scratch[:0], v)
		w = max(w, 2*len(f.scratch))
	}
	return w
}

// each passes every key and value to visit, and forgets them.
func (f *combineTable[K, V]) each(visit func(key []byte, v *V)) {
	f.in.table.Drain(func(key []byte, found unsafe.Pointer) {
		if f.in.copies == nil {
			found = unsafe.Pointer(&f.boxes[*(*int)(found)].value)
		}
		visit(key, (*V)(found))
	})
	f.free()
}

func (f *combineTable[K, V]) free() {
	f.boxes, f.weight, f.combined, f.packedIn, f.scratch = nil, 0, 0, 0, nil
}
