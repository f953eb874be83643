package codec

import (
	"bytes"
	"fmt"
	"strings"
	"unsafe"

	"github.com/sluice/sluice/internal/value"
)

// addCarried puts the fields tagged sort:"-" after those that are sorted on. They may
// be of any type, and break ties by their text, which is the same on every machine.
func (o *order) addCarried(root *node) error {
	for _, l := range o.carried {
		if o.role == Key {
			return fmt.Errorf(`%s%s: sort:"-" is for a value; every field of a key counts`, root.Go, l.name)
		}
		tree, err := value.Describe(l.node.Go, rulesOf(Value))
		if err != nil {
			return fmt.Errorf("%s%s: %w", root.Go, l.name, err)
		}
		l.node, l.kind = link(tree), unsorted
		if l.size = l.node.Size; l.node.kind == value.String {
			l.kind = value.String
		}
		o.leaves = append(o.leaves, l)
	}
	return nil
}

// isText reports whether the packed form of l ends with a terminator.
func (l *leaf) isText() bool { return l.kind == value.String || l.kind == unsorted }

func (l *leaf) appendCarried(dst []byte, p unsafe.Pointer) []byte {
	dst = l.node.appendWire(dst, p, false, value.Trail{})
	return bytes.TrimSuffix(dst, []byte{separator})
}

func (l *leaf) parseCarried(s string, p unsafe.Pointer) error {
	r := fieldReader{rest: s, separator: separator, budget: len(s) + 1}
	return r.finish(l.node.parseWire(&r, p, 0))
}

func (l *leaf) unpackCarried(src string, p unsafe.Pointer, clone bool) string {
	text, rest, _ := strings.Cut(src, "\x00")
	if clone {
		text = strings.Clone(text)
	}
	must(nil, l.parseCarried(text, p))
	return rest
}
