package value

import (
	"reflect"
	"time"
)

var timeType = reflect.TypeFor[time.Time]()

// isTime is also true for a type that is defined as a time.Time.
func isTime(g reflect.Type) bool { return g.Kind() == reflect.Struct && g.ConvertibleTo(timeType) }

// PinZone gives a time in time.Local its offset instead. Package time picks that zone when
// a text's offset happens to be the machine's, and adding months then differs between machines.
func PinZone(t time.Time) time.Time {
	if t.Location() != time.Local {
		return t
	}
	_, offset := t.Zone()
	return MakeTime(t.Unix(), uint32(t.Nanosecond()), offset)
}

// zoneDepth is how far inside a value times are sought. The value may be cyclic.
const zoneDepth = 8

// pinZones applies PinZone to the times that an unmarshaler has put in v.
func pinZones(v reflect.Value, depth int) {
	switch k := v.Kind(); {
	case depth > zoneDepth:
	case k == reflect.Struct && isTime(v.Type()):
		if t := (*time.Time)(v.Addr().UnsafePointer()); t.Location() == time.Local {
			*t = PinZone(*t)
		}
	case k == reflect.Struct:
		for i := range v.NumField() {
			pinZones(v.Field(i), depth+1)
		}
	case k == reflect.Pointer && !v.IsNil():
		pinZones(v.Elem(), depth+1)
	case k == reflect.Slice || k == reflect.Array:
		for i := range v.Len() {
			pinZones(v.Index(i), depth+1)
		}
	case k == reflect.Map:
		m := reflect.NewAt(v.Type(), v.Addr().UnsafePointer()).Elem() // v may be unexported
		elem := reflect.New(v.Type().Elem()).Elem()
		for _, key := range m.MapKeys() {
			if found := m.MapIndex(key); found.IsValid() {
				elem.Set(found)
				pinZones(elem, depth+1)
				m.SetMapIndex(key, elem)
			}
		}
	}
}

// holdsTime reports whether pinZones could find anything in a value of type g.
func holdsTime(g reflect.Type, seen map[reflect.Type]bool) bool {
	if seen[g] || isTime(g) {
		return !seen[g]
	}
	switch seen[g] = true; g.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return holdsTime(g.Elem(), seen)
	case reflect.Struct:
		for f := range g.Fields() {
			if holdsTime(f.Type, seen) {
				return true
			}
		}
	}
	return false
}
