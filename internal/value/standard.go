package value

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"
)

// viaLibrary hands a type to encoding/json. See needsLibrary.
var viaLibrary = pair(JSON, marshalByLibrary, func(v any, data []byte) error { return json.Unmarshal(data, v) })

// needsLibrary reports whether t, in the view Standard, depends on a rule that only
// encoding/json has, such as which of two fields with one name wins.
func (t *Type) needsLibrary() bool {
	oneWay := func(m *Marshaler) bool { return implements(t.Go, m.encoder) != implements(t.Go, m.decoder) }
	special := func(f Field) bool { return f.Has("omitzero") || f.Has("string") }
	twice, _ := clash(t.Fields, strings.Clone)
	return t.Kind == Any || twice != nil || oneWay(ViaJSON) || t.Kind != JSON && oneWay(ViaText) || slices.ContainsFunc(t.Fields, special) ||
		t.Key != nil && (t.Key.Kind > Text || t.Key.Kind == Text && t.Key.Go.Kind() == reflect.String)
}

func marshalByLibrary(v any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	// The encoder writes this escape only in place of a byte that it has dropped.
	if strings.Contains(strings.ReplaceAll(out.String(), `\\`, ""), `\ufffd`) {
		err = errors.New("a string is not valid UTF-8, which JSON cannot hold")
	}
	return out.Bytes(), err
}
