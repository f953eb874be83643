// Package param declares, spells and parses the parameters and side files of a job.
package param

import (
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/spec/usage"
	"github.com/sluice/sluice/internal/value"
)

// Param is a typed setting of a run.
type Param struct {
	Name, Doc, Origin string
	Default           any
	Secret            bool
	Required          bool // Default then gives only the type
}

// New declares a parameter whose default is value, unless that is a mapreduce.Required.
func New(name string, value any, doc, origin string) Param {
	zero, required := spec.ZeroOf(value)
	if required {
		value = zero
	}
	return Param{Name: name, Default: value, Doc: doc, Origin: origin, Required: required}
}

var wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])|([A-Z])([A-Z][a-z]{2})`)

// Flag spells a name as a flag: minYear is min-year.
func Flag(name string) string {
	return strings.ToLower(strings.ReplaceAll(wordStart.ReplaceAllString(name, "$1$3-$2$4"), "_", "-"))
}

// Flag is the parameter's flag. A secret's names the file that holds it.
func (p Param) Flag() string {
	if p.Secret {
		return Flag(p.Name) + "-file"
	}
	return Flag(p.Name)
}

// Env is the environment variable that may hold a secret: apiKey is API_KEY.
func (p Param) Env() string {
	return strings.NewReplacer("-", "_", ".", "_").Replace(strings.ToUpper(Flag(p.Name)))
}

// reserved are the flags of the command line itself.
var reserved = []string{
	"input", "output", "reducers", "workers", "memory", "report", "overwrite", "replace-folders", "max-bad",
	"compress", "temp-dir", "dry-run", "hadoop", "streaming-jar", "mermaid", "force", "parallel", "junit", "quiet", "help", "h",
}

// CheckFlags refuses declarations that cannot each have a flag of their own.
func CheckFlags(params []Param, files []SideFile, sources []string) error {
	var faults []error
	seen := map[string]bool{}
	add := func(kind, name, flag string) {
		switch {
		case slices.Contains(reserved, flag):
			faults = append(faults, fmt.Errorf("%s %q: -%s is a flag of every job; choose another name", kind, name, flag))
		case seen[flag]:
			faults = append(faults, fmt.Errorf("%s %q: the flag -%s is declared twice", kind, name, flag))
		}
		seen[flag] = true
		faults = append(faults, CheckName(kind, name))
	}
	for _, p := range params {
		add("parameter", p.Name, p.Flag())
		if _, err := p.Parse(""); errors.Is(err, errParamType) {
			faults = append(faults, fmt.Errorf("parameter %q (%s) has a default of type %T: %w", p.Name, p.Origin, p.Default, err))
		}
	}
	for _, f := range files {
		add("side file", f.Name, Flag(f.Name))
	}
	for _, name := range sources {
		add("source", name, Flag(name))
	}
	return errors.Join(faults...)
}

var errParamType = errors.New("use a string, bool, number, time.Duration, time.Time or a type with UnmarshalText")

// describe gives the type of a parameter that has the value v.
func describe(v any) (*value.Tree, error) {
	if v != nil {
		tree, err := value.Describe(reflect.TypeOf(v), value.Rules{View: value.Scalar, Marshalers: []*value.Marshaler{value.ViaText}})
		if t := tree.Root.Pointee(); err == nil && t.Readable() == nil && t.Kind <= value.Text && (t == tree.Root || t.Kind >= value.Time) {
			return tree, nil
		}
	}
	return nil, errParamType
}

// Parse reads text as a value of the default's type.
func (p Param) Parse(text string) (any, error) {
	if _, ok := p.Default.(time.Duration); ok {
		return time.ParseDuration(text)
	}
	tree, err := describe(p.Default)
	if err != nil {
		return nil, err
	}
	t, v := tree.Root.Pointee(), tree.Root.Pointee().New()
	if err = t.Parse(v, text); err != nil && t.IsNumber() {
		err = fmt.Errorf("want a value of type %s, in decimal and within its range", t.Go)
	}
	if t != tree.Root {
		return t.Value(v).Addr().Interface(), err
	}
	return t.Value(v).Interface(), err
}

// Text spells v so that [Param.Parse] reads it back.
func Text(v any) string {
	tree, err := describe(v)
	if _, isDuration := v.(time.Duration); isDuration || err != nil || tree.Writable() != nil {
		return fmt.Sprint(v)
	}
	t, from := tree.Root.Pointee(), reflect.ValueOf(v)
	if t != tree.Root {
		if from = from.Elem(); !from.IsValid() {
			return ""
		}
	}
	p := t.New()
	t.Value(p).Set(from)
	text, _ := t.Append(nil, p) // what fails here is not read back, which DefaultText reports
	return string(text)
}

// DefaultText spells the default, if [Param.Parse] reads that back as the same.
func (p Param) DefaultText() (text string, exact bool) {
	text = Text(p.Default)
	back, err := p.Parse(text)
	_, isTime := back.(time.Time) // its zone comes back as an offset
	return text, err == nil && (isTime || reflect.DeepEqual(back, p.Default))
}

// Values gives each parameter's value, in the order they were declared.
func Values(job string, params []Param, given map[string]string) ([]any, error) {
	var faults []error
	values := make([]any, len(params))
	for i, p := range params {
		values[i] = p.Default
		if t, ok := p.Default.(time.Time); ok {
			values[i] = value.PinZone(t)
		}
		if text, ok := given[p.Name]; ok {
			parsed, err := p.Parse(text)
			if err != nil {
				faults = append(faults, usage.Errorf("-%s %q: %w", p.Flag(), text, err))
				continue
			}
			values[i] = parsed
		}
	}
	for name := range given {
		if !slices.ContainsFunc(params, func(p Param) bool { return p.Name == name }) {
			faults = append(faults, usage.Errorf("job %s has no parameter %q", job, name))
		}
	}
	return values, errors.Join(faults...)
}

// SideFile is a file that is shipped to every task.
type SideFile struct{ Name, Doc, Origin string }

var plainName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_.-]{0,62}$`)

// CheckName refuses a name that could not be a word of a command line.
func CheckName(kind, name string) error {
	if plainName.MatchString(name) {
		return nil
	}
	return fmt.Errorf("%s name %q: use a letter, then up to 62 letters, digits, '_', '.' or '-'", kind, name)
}

// Caller gives the file and line that is so many calls above its own caller.
func Caller(above int) string {
	_, file, line, _ := runtime.Caller(above + 1)
	return fmt.Sprintf("%s:%d", filepath.Base(file), line)
}
