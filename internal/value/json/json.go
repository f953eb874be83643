// Package json reads and writes a [value.Type] as JSON: a line of JSON Lines, a cell of
// a table, or a column of the default output.
//
// The usual libraries turn null, a missing field and invalid UTF-8 into zeros and
// replacement characters without a word, and cannot write NaN. This one refuses
// the former and carries the latter, and its strings are parts of the input.
package json

import (
	stdjson "encoding/json"
	"reflect"
	"sync"
	"unsafe"

	"github.com/sluice/sluice/internal/value"
	"github.com/sluice/sluice/internal/value/digits"
)

// The dialects. Each is fixed by the files that have been written in it.
var (
	// Lines is that of JSON Lines. Names match loosely, and the best fit wins.
	Lines = value.Rules{
		View: value.Record, Tag: "json", Marshalers: []*value.Marshaler{value.ViaJSON, value.ViaText, value.ViaBinary},
		Floats: digits.Spelling{Inf: "Infinity", NegInf: "-Infinity", Widen: true},
	}
	// Standard has the bytes of encoding/json, wherever that can write the value.
	Standard = value.Rules{
		View: value.Standard, Tag: "json", Marshalers: []*value.Marshaler{value.ViaJSON, value.ViaText},
		Floats: digits.Spelling{Inf: "Infinity", NegInf: "-Infinity", ShortExponent: true},
	}
	// Printed is that of the default output, which holds any value. It ignores tag options, and
	// takes only its own names. A byte that is not UTF-8 is one of the lone surrogates \udc80
	// to \udcff, and a map whose keys are not scalars is a list of [key, value] pairs.
	Printed = value.Rules{
		View: value.Printed, Tag: "json", Marshalers: []*value.Marshaler{value.ViaText, value.ViaJSON, value.ViaBinary, value.ViaGob},
	}
)

// NotNil goes before what would otherwise be read as nil, such as a pointer to a nil slice.
// Only the default output has it.
const NotNil = `\E`

// Codec is the JSON form of the types of a tree. It is safe for concurrent use.
type Codec struct {
	*value.Tree
	printed  bool
	fields   [][]field // by type ID
	decoders sync.Pool
}

type field struct {
	*value.Field
	index     int
	prefix    string // "name":
	omittable bool   // it is left out when zero, so missing or null means zero
	quoted    bool   // it is a number or a bool inside a string
}

// For describes g in one of the dialects, or says why that cannot hold it.
func For(g reflect.Type, dialect value.Rules) (*Codec, error) {
	tree, err := value.Describe(g, dialect)
	if err != nil {
		return nil, err
	}
	c := &Codec{Tree: tree, printed: tree.View == value.Printed, fields: make([][]field, len(tree.Types))}
	for _, t := range tree.Types {
		for i := range t.Fields {
			f := &t.Fields[i]
			name, err := c.text(nil, f.Name)
			if err != nil {
				return nil, err
			}
			c.fields[t.ID] = append(c.fields[t.ID], field{
				f, i, string(name) + ":", !c.printed && (f.Has("omitempty") || f.Has("omitzero")),
				!c.printed && f.Has("string") && f.Type.Pointee().Kind <= value.Float,
			})
		}
	}
	c.decoders.New = func() any { return c.NewDecoder() }
	return c, nil
}

// Parse overwrites the t at p with the value in text. A [Decoder] of one's own is quicker.
func (c *Codec) Parse(t *value.Type, p unsafe.Pointer, text string) error {
	d := c.decoders.Get().(*Decoder)
	defer c.decoders.Put(d)
	t.Value(p).SetZero()
	return d.Decode(t, p, text)
}

// isNumber reports whether a String is a json.Number, which has no quotes.
func (c *Codec) isNumber(t *value.Type) bool { return t.Go == numberType && !c.printed }

var numberType = reflect.TypeFor[stdjson.Number]()

// hasNames reports whether the Map t is an object, rather than a list of pairs.
func hasNames(t *value.Type) bool { return t.Key.Kind <= value.Binary || t.Key.Kind == value.ByteArray }

// anyTypes are what an any holds, beside nil, by the first byte of their JSON.
var anyTypes = map[byte]*value.Type{}

func init() {
	for first, v := range map[byte]any{'{': map[string]any{}, '[': []any{}, '"': "", 't': true, 'f': true, '0': stdjson.Number("")} {
		tree, _ := value.Describe(reflect.TypeOf(v), Lines)
		anyTypes[first] = tree.Root
	}
}
