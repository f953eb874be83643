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

// Find gives the index of the name that best fits the field, or else one of its "alias="
// options. It gives -1 for a field that may be absent: one that can be nil, or has a default.
func (f *Field) Find(names []string) (at int, err error) {
	wanted := []string{f.Name}
	options, _, hasDefault := f.Default()
	for _, option := range options {
		if alias, ok := strings.CutPrefix(option, "alias="); ok {
			wanted = append(wanted, alias)
		}
	}
	for _, want := range wanted {
		best := NoMatch
		for i, name := range names {
			if m := Matches(name, want); m > best {
				best, at, err = m, i, nil
			} else if m == best && m > NoMatch {
				err = fmt.Errorf("both %s and %s fit it; name one exactly in its tag", names[at], name)
			}
		}
		if best > NoMatch {
			return at, err
		}
	}
	if !hasDefault && !f.Type.Nilable {
		err = fmt.Errorf("is not among the file's fields (%.400s); use a pointer, or tag it with alias= or default=", strings.Join(names, ", "))
	}
	return -1, err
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
