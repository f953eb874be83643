package column

import (
	"encoding/base64"
	"time"

	"github.com/parquet-go/parquet-go/format"
)

// Parquet has no type for a duration. pyarrow, pandas and Polars write a bare int64, and
// give its unit only in an Arrow schema, a FlatBuffer that the footer holds under this key.
const arrowKey = "ARROW:schema"

// The places of fields in Arrow's tables, and the number of its type Duration.
const (
	messageHeader = 2
	schemaFields  = 1
	fieldTypeKind = 2
	fieldType     = 3
	fieldChildren = 5
	durationUnit  = 0

	arrowDuration = 18
)

var arrowUnits = [...]time.Duration{time.Second, time.Millisecond, time.Microsecond, time.Nanosecond}

// markDurations notes which columns are durations by an Arrow schema. It ignores one that
// is broken or has other columns, as is left when a tool copies it from another file.
func (s *Schema) markDurations(encoded string) {
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return
	}
	w := arrowWalk{data: data, room: len(s.elements)}
	root := 4 // after the length, which a marker precedes since Arrow 0.15
	if w.number(0, 4) == 0xFFFFFFFF {
		root = 8
	}
	w.fields(w.field(w.follow(w.field(w.follow(root), messageHeader)), schemaFields), 0)
	if w.broken || len(w.units) != len(s.Columns) {
		return
	}
	for i, n := range s.Columns {
		if w.units[i] > 0 && n.Type == format.Int64 && n.Logical == Plain {
			n.Logical, n.Unit = Duration, w.units[i]
		}
	}
}

// arrowWalk reads a FlatBuffer. The place 0 stands for what is absent.
type arrowWalk struct {
	data   []byte
	room   int             // for more fields; offsets could otherwise lead round in a circle
	units  []time.Duration // of each field without children; 0 unless it is a duration
	broken bool
}

// fields walks the vector of fields that the offset at slot leads to, and counts them.
func (w *arrowWalk) fields(slot, depth int) (count int64) {
	if slot == 0 {
		return 0
	}
	vector := w.follow(slot)
	count = w.number(vector, 4)
	for i := 0; int64(i) < count && !w.broken; i++ {
		if w.room--; w.room < 0 || depth > maxDepth {
			w.broken = true
		} else if field := w.follow(vector + 4 + 4*i); w.fields(w.field(field, fieldChildren), depth+1) == 0 {
			w.units = append(w.units, w.unit(field))
		}
	}
	return count
}

func (w *arrowWalk) unit(field int) time.Duration {
	if kind := w.field(field, fieldTypeKind); kind == 0 || w.number(kind, 1) != arrowDuration {
		return 0
	}
	slot := w.field(w.follow(w.field(field, fieldType)), durationUnit)
	if slot == 0 {
		return time.Millisecond // the default
	}
	unit := w.number(slot, 2)
	if unit >= int64(len(arrowUnits)) {
		w.broken = true
		return 0
	}
	return arrowUnits[unit]
}

// field gives the place of a table's ith field.
func (w *arrowWalk) field(table, i int) int {
	offsets := w.place(int64(table) - int64(int32(w.number(table, 4))))
	if int64(4+2*i) >= w.number(offsets, 2) {
		return 0
	}
	if offset := w.number(offsets+4+2*i, 2); offset > 0 {
		return w.place(int64(table) + offset)
	}
	return 0
}

// follow gives the place that the offset at slot leads to.
func (w *arrowWalk) follow(slot int) int {
	w.broken = w.broken || slot == 0
	return w.place(int64(slot) + w.number(slot, 4))
}

func (w *arrowWalk) place(at int64) int {
	if at < 0 || at >= int64(len(w.data)) {
		w.broken = true
		return 0
	}
	return int(at)
}

// number reads an unsigned integer of size bytes.
func (w *arrowWalk) number(at, size int) (n int64) {
	if at+size > len(w.data) {
		w.broken = true
		return 0
	}
	for i, b := range w.data[at : at+size] {
		n |= int64(b) << (8 * i)
	}
	return n
}
