package check

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/task"
	"github.com/sluice/sluice/internal/value"
)

// census is what the sample of one source holds.
type census struct {
	good, bad int
	firstBad  error
	fields    map[string][]string // the names that each field may have in a file
	filled    map[string]bool
	keys      map[string]string // of the records' text, by their folded form
}

var jsonKey = regexp.MustCompile(`"([^"\\]+)"\s*:`)

// checkFields looks for a misspelt field that no format would refuse, since it may be absent.
func (t *trial) checkFields(ctx context.Context) error {
	for i, source := range t.Job.Sources {
		c := &census{fields: map[string][]string{}, filled: map[string]bool{}, keys: map[string]string{}}
		_, mixed := source.Mapper.(task.ByFolder) // of steps, whose records are typed
		for _, split := range t.Splits(0) {
			if split.From != i || source.Format == nil || mixed {
				continue
			}
			in := t.Open(ctx, split)
			if err := cmp.Or(source.Mapper.Peek()(in, c.add), in.Close()); err != nil {
				return fmt.Errorf("%s: %w", split.Path, err)
			}
		}
		if c.good == 0 && c.bad > 0 {
			return fmt.Errorf("no record of the sample can be read as %s: %w", source.Record, c.firstBad)
		}
		for _, field := range slices.Sorted(maps.Keys(c.fields)) {
			if c.filled[field] || slices.ContainsFunc(c.fields[field], func(name string) bool { return c.keys[name] != "" }) {
				continue
			}
			if key := c.nearMiss(field); key != "" {
				return fmt.Errorf("%s%s is empty in all %d records of the sample, and no field takes their %q.\n"+
					"Likely cause: the field or its tag is misspelt. If it is not, give that key a field too", source.Record, field, c.good, key)
			}
			t.say("%s%s is empty in all %d records of the sample: is it spelt as in the files?", source.Record, field, c.good)
		}
	}
	return nil
}

func (c *census) add(p task.Peeked) bool {
	if p.Bad != nil {
		c.bad, c.firstBad = c.bad+1, cmp.Or(c.firstBad, p.Bad)
		return true
	}
	c.good++
	if c.walk(reflect.ValueOf(p.Record), ""); len(c.filled) < len(c.fields) {
		_, text := p.Last()
		for _, match := range jsonKey.FindAllStringSubmatch(text, -1) {
			c.keys[value.Fold(match[1])] = match[1]
		}
	}
	return true
}

func (c *census) walk(v reflect.Value, path string) {
	for v.Kind() == reflect.Pointer {
		v = v.Elem()
	}
	if v.Kind() == reflect.Slice && v.Len() > 0 {
		c.walk(v.Index(0), path)
	}
	for i := 0; v.Kind() == reflect.Struct && i < v.NumField(); i++ {
		f := v.Type().Field(i)
		field, names := path+"."+f.Name, []string{value.Fold(f.Name)}
		for _, format := range []string{"json", "csv", "avro", "parquet"} {
			if name, _, _ := strings.Cut(f.Tag.Get(format), ","); name != "" {
				names = append(names, value.Fold(name))
			}
		}
		if !f.IsExported() || f.Type.Size() == 0 || slices.Contains(names, "-") {
			continue
		}
		// A tag replaces the Go name.
		if c.fields[field] = names[min(1, len(names)-1):]; !v.Field(i).IsZero() {
			c.filled[field] = true
		}
		c.walk(v.Field(i), field)
	}
}

// nearMiss finds a key that no field takes, and that is spelt almost like the field.
func (c *census) nearMiss(field string) string {
	taken := slices.Concat(slices.Collect(maps.Values(c.fields))...)
	for _, key := range slices.Sorted(maps.Keys(c.keys)) {
		if !slices.Contains(taken, key) && slices.ContainsFunc(c.fields[field], func(name string) bool { return oneSlip(name, key) }) {
			return c.keys[key]
		}
	}
	return ""
}

// oneSlip reports whether one letter more, less or other, or a swap of two, turns a
// into b. Short names, and address1 beside address2, are more likely two things.
func oneSlip(a, b string) bool {
	if max(len(a), len(b)) < 5 || strings.TrimRight(a, "0123456789") == strings.TrimRight(b, "0123456789") {
		return false
	}
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return max(len(a), len(b)) == 1 || len(a) == 2 && b == a[1:]+a[:1]
}
