package avrofile

import (
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/twmb/avro"

	"github.com/sluice/sluice/internal/value/shape"
)

type object = map[string]any

// infer makes the schema that a tree's root is written with.
func infer(tree *shape.Tree) (*avro.Schema, error) {
	in := inference{names: map[*shape.Type]string{}, taken: map[string]bool{}}
	node, err := in.of(tree.Root, defaultUnit, 0)
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(node)
	if err != nil {
		return nil, err
	}
	return avro.Parse(string(text), avro.WithLaxNames(avro.JavaNaming))
}

type inference struct {
	names map[*shape.Type]string
	taken map[string]bool
}

var notInName = regexp.MustCompile(`\[.*|\W`)

// named starts the definition of a record or a fixed. It returns nil, and the name
// to refer to it by, for one that is defined already.
func (in *inference) named(t *shape.Type, kind string) (definition object, name string) {
	if name, defined := in.names[t]; defined {
		return nil, name
	}
	base := strings.TrimLeft(notInName.ReplaceAllString(t.Go.Name(), ""), "0123456789")
	if base == "" {
		base = kind
	}
	base = strings.ToUpper(base[:1]) + base[1:] // Avro's own names are in lower case
	name = base
	for n := 2; in.taken[name]; n++ {
		name = base + strconv.Itoa(n)
	}
	in.names[t], in.taken[name] = name, true
	return object{"type": kind, "name": name}, name
}

// isFixed reports whether t is an array of bytes underneath, as a UUID is.
func isFixed(t *shape.Type) bool {
	return t.Go.Kind() == reflect.Array && t.Go.Elem() == reflect.TypeFor[byte]()
}

func (in *inference) of(t *shape.Type, u unit, depth int) (any, error) {
	if depth > 2*shape.MaxDepth { // only a record can refer to itself in Avro
		return nil, fmt.Errorf("the type %s is %w", t.Go, shape.ErrTooDeep)
	}
	switch t.Kind {
	case shape.Bool:
		return "boolean", nil
	case shape.Int, shape.Uint:
		switch {
		case t.Kind == shape.Uint && t.Size == 8:
			return object{"type": "bytes", "logicalType": "decimal", "precision": 20, "scale": 0}, nil
		case t.Size < 4 || t.Kind == shape.Int && t.Size == 4:
			return "int", nil
		}
		return "long", nil
	case shape.Float:
		if t.Size == 4 {
			return "float", nil
		}
		return "double", nil
	case shape.String, shape.Text, shape.JSON:
		return "string", nil
	case shape.Bytes, shape.Binary:
		return "bytes", nil
	case shape.Time:
		if u.name == "date" {
			return object{"type": "int", "logicalType": u.name}, nil
		}
		return object{"type": "long", "logicalType": u.name}, nil
	case shape.Struct:
		return in.record(t, depth)
	case shape.Any:
		return nil, fmt.Errorf("the type %s has no Avro schema; use a concrete type", t.Go)
	}
	if isFixed(t) {
		fixed, name := in.named(t, "fixed")
		if fixed == nil {
			return name, nil
		}
		fixed["size"] = t.Size
		return fixed, nil
	}
	elem, err := in.of(t.Elem, u, depth+1)
	switch t.Kind {
	case shape.Pointer:
		return []any{"null", elem}, err
	case shape.Map:
		return object{"type": "map", "values": elem}, err
	}
	return object{"type": "array", "items": elem}, err
}

func (in *inference) record(t *shape.Type, depth int) (any, error) {
	record, name := in.named(t, "record")
	if record == nil {
		return name, nil
	}
	fields := []object{}
	for _, f := range t.Fields {
		field := object{"name": f.Name}
		o, err := optionsOf(&f)
		if err == nil {
			field["type"], err = in.of(f.Shape, o.unit, depth+1)
		}
		if err != nil {
			return nil, fmt.Errorf("%s.%s: %w", t.Go, f.Path, err)
		}
		if f.Shape.Kind == shape.Pointer {
			field["default"] = nil
		}
		fields = append(fields, field)
	}
	record["fields"] = fields
	return record, nil
}
