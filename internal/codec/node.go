package codec

import (
	"unsafe"

	"github.com/sluice/sluice/internal/value"
)

// The kinds of step that a codec has beside those of package value.
const (
	marshaled  = value.Empty + 1 + iota // any type that marshals itself
	rawMemory                           // packed only: a run of bytes copied as it is
	rawPadding                          // packed only: a run of zeros
	unsorted                            // a field tagged sort:"-", held as a string of its wire form
	varint                              // packed only: an integer of a key, without its leading zeros
)

// A node is a type with what a codec has worked out about it.
type node struct {
	*value.Type
	kind      value.Kind
	fields    []field
	key, elem *node
	layout    // for the Value role
}

type field struct {
	value.Field
	*node
}

// rulesOf says how a role sees a type.
func rulesOf(role Role) value.Rules {
	// Gob comes before text because only it keeps the precision of a big.Float.
	rules := value.Rules{View: value.Ordered, Marshalers: []*value.Marshaler{value.ViaBinary, value.ViaGob, value.ViaText, value.ViaJSON}}
	if role == Value {
		rules.View = value.Exact
	}
	return rules
}

// link makes the nodes of a tree, and returns that of its root.
func link(tree *value.Tree) *node {
	nodes := make([]node, len(tree.Types))
	for i, t := range tree.Types {
		n := &nodes[i]
		if n.Type, n.kind = t, t.Kind; value.Text <= t.Kind && t.Kind <= value.JSON {
			n.kind = marshaled
		}
		for _, f := range t.Parts {
			n.fields = append(n.fields, field{f, &nodes[f.Type.ID]})
		}
		if t.Key != nil {
			n.key = &nodes[t.Key.ID]
		}
		if t.Elem != nil {
			n.elem = &nodes[t.Elem.ID]
		}
	}
	for i := 0; tree.View == value.Exact && i < len(nodes); i++ {
		nodes[i].layOut()
	}
	return &nodes[tree.Root.ID]
}

// must turns the failure of an encoder into the panic that [Error] describes.
func must(data []byte, err error) []byte {
	if err != nil {
		panic(&Error{err})
	}
	return data
}

// enter steps through the pointer, slice or map n to what is at p.
func (n *node) enter(trail value.Trail, p unsafe.Pointer) value.Trail {
	trail, ok := trail.Enter(n.Type, p)
	if !ok {
		panic(&Error{trail.Err(n.Type)})
	}
	return trail
}
