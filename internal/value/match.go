package value

import (
	"fmt"
	"strings"
	"unicode"
)

// Fold returns name without what people vary: letter case, spaces and underscores.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}, name)
}

// Match says how well a name in a file fits a field's. Greater is better.
type Match uint8

// The degrees of [Match]. They let "id" win over "_id" where a file has both.
const (
	NoMatch Match = iota
	Folded
	AnyCase
	Same
)

// Matches compares two names.
func Matches(a, b string) Match {
	switch {
	case a == b:
		return Same
	case Fold(a) != Fold(b):
		return NoMatch
	case strings.EqualFold(a, b):
		return AnyCase
	}
	return Folded
}

// Matches compares one of the field's [Field.Names] with a name in a file. A name from a tag
// means its leading underscore, so "id" is not "_id", and no field takes a name that is as
// much a sibling's.
func (f *Field) Matches(own, name string) Match {
	m := Matches(own, name)
	if m <= f.rival || f.tagged && strings.HasPrefix(own, "_") != strings.HasPrefix(name, "_") {
		return NoMatch
	}
	return m
}

// Names gives the field's name, and then those of its "alias=" options.
func (f *Field) Names() []string {
	names := []string{f.Name}
	options, _, _ := f.Default()
	for _, option := range options {
		if alias, ok := strings.CutPrefix(option, "alias="); ok {
			names = append(names, alias)
		}
	}
	return names
}

// Find gives the index of the name that best fits the field, or else one of its "alias="
// options. It gives -1 for a field that may be absent: one that can be nil, or has a default.
func (f *Field) Find(names []string) (at int, err error) {
	for _, want := range f.Names() {
		best := NoMatch
		for i, name := range names {
			if m := f.Matches(want, name); m > best {
				best, at, err = m, i, nil
			} else if m == best && m > NoMatch {
				err = fmt.Errorf("both %s and %s fit it; name one exactly in its tag", names[at], name)
			}
		}
		if best > NoMatch {
			return at, err
		}
	}
	if _, _, hasDefault := f.Default(); !hasDefault && !f.Type.Nilable {
		err = fmt.Errorf("is not among the file's fields (%.400s); use a pointer, or tag it with alias= or default=", strings.Join(names, ", "))
	}
	return -1, err
}

// NoneFound refuses a file that has only these names, none of which is a field of the struct.
// Each of its records would be empty.
func NoneFound(t *Type, names []string) error {
	var fields []string
	for _, f := range t.Fields {
		fields = append(fields, f.Name)
	}
	return fmt.Errorf("none of the struct's fields (%.400s) is among the file's (%.400s); if that is as it should be, add one that the file has",
		strings.Join(fields, ", "), strings.Join(names, ", "))
}

// Default splits the field's options at "default=", which is last, since its text may hold commas.
func (f *Field) Default() (before []string, text string, ok bool) {
	for i, option := range f.Options {
		if strings.HasPrefix(option, "default=") {
			return f.Options[:i], strings.Join(f.Options[i:], ",")[len("default="):], true
		}
	}
	return f.Options, "", false
}
