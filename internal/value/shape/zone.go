package shape

import (
	"reflect"
	"time"
)

// PinZones gives each time in v that is in time.Local its offset instead. Package time
// picks that zone when a text's offset happens to be the machine's, and adding months
// to the time then differs between machines.
func PinZones(v reflect.Value) { pinZones(v, 0) }

var timeType = reflect.TypeFor[time.Time]()

func pinZones(v reflect.Value, depth int) {
	switch k := v.Kind(); {
	case depth > 8: // the value may be cyclic
	case k == reflect.Struct && v.NumField() == timeType.NumField() && v.Field(0).Kind() == reflect.Uint64 && v.CanConvert(timeType):
		if t := (*time.Time)(v.Addr().UnsafePointer()); t.Location() == time.Local {
			if _, offset := t.Zone(); offset == 0 {
				*t = t.UTC()
			} else {
				*t = t.In(time.FixedZone("", offset))
			}
		}
	case k == reflect.Struct:
		for i := range v.NumField() {
			pinZones(v.Field(i), depth+1)
		}
	case k == reflect.Pointer && !v.IsNil():
		pinZones(v.Elem(), depth+1)
	case (k == reflect.Slice || k == reflect.Array) && v.Type().Elem().Kind() > reflect.Complex128:
		for i := range v.Len() {
			pinZones(v.Index(i), depth+1)
		}
	}
}
