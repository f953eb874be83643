package shuffle

import "reflect"

const (
	maxDepth = 5 // of references; it also ends cycles inside types that marshal themselves
	samples  = 4 // elements examined in a collection
)

// footprint estimates the bytes of heap that v refers to, by examining a few
// elements of each collection.
func footprint(v reflect.Value, depth int) (n int) {
	if depth == 0 {
		return 0
	}
	switch v.Kind() {
	case reflect.String:
		return v.Len() + 8
	case reflect.Pointer, reflect.Interface:
		if !v.IsNil() {
			return int(v.Elem().Type().Size()) + footprint(v.Elem(), depth-1)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			n += footprint(v.Field(i), depth)
		}
	case reflect.Array:
		return elements(v, depth)
	case reflect.Slice:
		return v.Cap()*int(v.Type().Elem().Size()) + elements(v, depth-1)
	case reflect.Map:
		if v.IsNil() {
			return 0
		}
		seen := 0
		for it := v.MapRange(); seen < samples && it.Next(); seen++ {
			n += footprint(it.Key(), depth-1) + footprint(it.Value(), depth-1)
		}
		// A map has a header and eight slots or more, of which half may be empty.
		slot := int(v.Type().Key().Size()+v.Type().Elem().Size()) + 1
		return 48 + max(2*v.Len(), 8)*slot + n*v.Len()/max(seen, 1)
	}
	return n
}

func elements(v reflect.Value, depth int) (n int) {
	seen := min(v.Len(), samples)
	for i := range seen {
		n += footprint(v.Index(i*v.Len()/seen), depth)
	}
	return n * v.Len() / max(seen, 1)
}
