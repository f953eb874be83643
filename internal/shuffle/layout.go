package shuffle

import (
	"unsafe"

	"github.com/sluice/sluice/internal/codec"
	"github.com/sluice/sluice/internal/shuffle/mem"
	"github.com/sluice/sluice/internal/shuffle/table"
)

// A form is a shortcut past the codec, for types that allow one.
type form uint8

const (
	general  form = iota
	isString      // a key that packs as its bytes
	isWord        // a number of eight bytes
	isRaw         // a small value that packs as its memory
	isEmpty       // a value that packs as nothing, and is stored as one byte so that it can be counted
)

// A short key is packed in its place in the batch, and spills over those after it.
const _ uint = table.Slack - codec.MaxQuickFields

// maxRaw is the size of the largest value worth copying into a queue or a table.
const maxRaw = 128

// layout is all that the code without type parameters knows of a job's types.
//
// Most of the work is done by such code. Generic code is compiled in the user's
// package, where calls to packages that it does not import are not inlined.
type layout struct {
	keyForm, valueForm form
	keyMask            uint64
	keyFields          codec.Fields // or nil
	packKey            func(dst []byte, key unsafe.Pointer) []byte
	// A word is stored as the integer that it sorts as.
	packWords, unpackWords func([]uint64)
	size                   int // of a stored value, or -1
	sorted                 bool
	skip                   func(values []byte) int
	describe               func(key []byte) any
}

func layoutOf[K, V any](cfg Config[K, V]) layout {
	l := layout{size: cfg.Value.Size(), sorted: cfg.SortValues, skip: cfg.Value.Skip}
	if l.packKey = cfg.Key.Packer(); mem.Overreads { // such a machine is little-endian, as the table's keys are
		l.keyFields = cfg.Key.QuickFields()
	}
	l.packWords, l.unpackWords = cfg.Value.Ranks()
	if mask, ok := cfg.Key.Word(); ok {
		l.keyForm, l.keyMask = isWord, mask
	} else if cfg.Key.IsString() {
		l.keyForm = isString
	}
	switch {
	case l.packWords != nil:
		l.valueForm = isWord
	case l.size == 0:
		l.valueForm, l.size, l.sorted = isEmpty, 1, false
	case cfg.Value.Raw() && l.size <= maxRaw:
		l.valueForm = isRaw
	}
	l.describe = func(packed []byte) any {
		var key K
		cfg.Key.Unpack(packed, &key)
		return key
	}
	return l
}

// plain reports whether a value can be captured by copying its memory.
func (l *layout) plain() bool { return l.valueForm == isRaw || l.valueForm == isWord }

// length returns the length of the first stored value of b.
func (l *layout) length(b []byte) int {
	if l.size >= 0 {
		return l.size
	}
	return l.skip(b)
}
