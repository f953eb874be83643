package avro

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/avro"

	"github.com/sluice/sluice/internal/value"
)

type object = map[string]any

// infer makes the schema that a tree's root is written with.
func infer(tree *value.Tree) (*avro.Schema, error) {
	in := inference{names: map[*value.Type]string{}, taken: map[string]bool{}}
	node, err := in.of(tree.Root, time.Microsecond, 0)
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
	names map[*value.Type]string
	taken map[string]bool
}

var notInName = regexp.MustCompile(`\[.*|\W`)

// named starts the definition of a record or a fixed. It returns nil, and the name
// to refer to it by, for one that is defined already.
func (in *inference) named(t *value.Type, kind string) (definition object, name string) {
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

func (in *inference) of(t *value.Type, u time.Duration, depth int) (any, error) {
	if depth > 2*value.MaxDepth { // only a record can refer to itself in Avro
		return nil, fmt.Errorf("the type %s is %w", t.Go, value.DepthError(value.MaxDepth))
	}
	switch t.Kind {
	case value.Bool:
		return "boolean", nil
	case value.Int, value.Uint:
		switch {
		case t.Kind == value.Uint && t.Size == 8:
			return object{"type": "bytes", "logicalType": "decimal", "precision": 20, "scale": 0}, nil
		case t.Size < 4 || t.Kind == value.Int && t.Size == 4:
			return "int", nil
		}
		return "long", nil
	case value.Float:
		if t.Size == 4 {
			return "float", nil
		}
		return "double", nil
	case value.String, value.Text, value.JSON:
		return "string", nil
	case value.Decimal:
		return object{"type": "bytes", "logicalType": "decimal", "precision": t.Precision, "scale": t.Scale}, nil
	case value.Bytes, value.Binary:
		return "bytes", nil
	case value.Time:
		switch {
		case t.Layout == "unix":
			return "long", nil
		case t.Layout != "" && countedAs[t.Layout] == "":
			return "string", nil
		case u == value.Day:
			return object{"type": "int", "logicalType": value.UnitName(u)}, nil
		}
		return object{"type": "long", "logicalType": cmp.Or(countedAs[t.Layout], value.UnitName(u))}, nil
	case value.Struct:
		return in.record(t, depth)
	case value.Any:
		return nil, fmt.Errorf("the type %s has no Avro schema; use a concrete type", t.Go)
	}
	if t.IsByteArray() {
		fixed, name := in.named(t, "fixed")
		if fixed == nil {
			return name, nil
		}
		fixed["size"] = t.Size
		return fixed, nil
	}
	elem, err := in.of(t.Elem, u, depth+1)
	switch t.Kind {
	case value.Pointer:
		return []any{"null", elem}, err
	case value.Map:
		return object{"type": "map", "values": elem}, err
	}
	return object{"type": "array", "items": elem}, err
}

func (in *inference) record(t *value.Type, depth int) (any, error) {
	record, name := in.named(t, "record")
	if record == nil {
		return name, nil
	}
	fields := []object{}
	for _, f := range t.Fields {
		field := object{"name": f.Name}
		u, err := f.TimeUnit()
		if err == nil {
			field["type"], err = in.of(f.Type, u, depth+1)
		}
		if err != nil {
			return nil, fmt.Errorf("%s.%s: %w", t.Go, f.Path, err)
		}
		if f.Type.Kind == value.Pointer {
			field["default"] = nil
		}
		fields = append(fields, field)
	}
	record["fields"] = fields
	return record, nil
}
