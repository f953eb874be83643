package codec

import (
	"encoding/binary"
	"fmt"
	"reflect"
	"strings"
	"unsafe"
)

var (
	be = binary.BigEndian
	le = binary.LittleEndian
)

func memory(p unsafe.Pointer, n uintptr) []byte { return unsafe.Slice((*byte)(p), n) }

func setString(p unsafe.Pointer, s string, clone bool) {
	if clone {
		s = strings.Clone(s)
	}
	*(*string)(p) = s
}

// fillMap stores at p a new map of count entries, each made by read.
func (n *node) fillMap(p unsafe.Pointer, count int, read func(key, elem unsafe.Pointer) error) error {
	m, key, elem := n.Value(p), n.key.New(), n.elem.New()
	m.Set(reflect.MakeMapWithSize(n.Go, count))
	k, e := n.key.Value(key), n.elem.Value(elem)
	for range count {
		if err := read(key, elem); err != nil {
			return err
		}
		m.SetMapIndex(k, e)
	}
	if m.Len() != count {
		return fmt.Errorf("two keys of a %s are encoded alike, so one entry would be lost", n.Go)
	}
	return nil
}
