// Package param declares, spells and parses the parameters and side files of a job.
package param

import (
	"encoding"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/spec/usage"
	"github.com/sluice/sluice/internal/value/shape"
)

// Param is a typed setting of a run.
type Param struct {
	Name, Doc, Origin string
	Default           any
	Secret            bool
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

// Parse reads text as a value of the default's type.
func (p Param) Parse(text string) (any, error) {
	switch p.Default.(type) {
	case nil:
		return nil, errParamType
	case time.Duration:
		return time.ParseDuration(text)
	case time.Time:
		if len(text) <= len(time.DateOnly) {
			return time.Parse(time.DateOnly, text)
		}
	}
	t := reflect.TypeOf(p.Default)
	if t.Kind() == reflect.Pointer {
		if u, ok := reflect.TypeAssert[encoding.TextUnmarshaler](reflect.New(t.Elem())); ok {
			defer shape.PinZones(reflect.ValueOf(u))
			return u, u.UnmarshalText([]byte(text))
		}
	}
	v := reflect.New(t).Elem()
	err := set(v, text)
	shape.PinZones(v)
	if number := new(*strconv.NumError); errors.As(err, number) {
		err = fmt.Errorf("want a value of type %s: %w", t, (*number).Err)
	}
	return v.Interface(), err
}

func set(v reflect.Value, text string) error {
	if u, ok := reflect.TypeAssert[encoding.TextUnmarshaler](v.Addr()); ok {
		return u.UnmarshalText([]byte(text))
	}
	switch {
	case v.Kind() == reflect.String:
		v.SetString(text)
		return nil
	case v.Kind() == reflect.Bool:
		b, err := strconv.ParseBool(text)
		v.SetBool(b)
		return err
	case v.CanInt():
		n, err := strconv.ParseInt(text, 10, v.Type().Bits())
		v.SetInt(n)
		return err
	case v.CanUint():
		n, err := strconv.ParseUint(text, 10, v.Type().Bits())
		v.SetUint(n)
		return err
	case v.CanFloat():
		f, err := strconv.ParseFloat(text, v.Type().Bits())
		v.SetFloat(f)
		return err
	}
	return errParamType
}

// Text spells a value so that [Param.Parse] reads it back.
func Text(value any) string {
	switch v := value.(type) {
	case time.Duration:
		return v.String()
	case encoding.TextMarshaler:
		if r := reflect.ValueOf(v); r.Kind() == reflect.Pointer && r.IsNil() {
			return ""
		}
		if text, err := v.MarshalText(); err == nil {
			return string(text)
		}
	}
	// By kind, because a String method need not give what Parse takes.
	switch v := reflect.ValueOf(value); {
	case v.Kind() == reflect.String:
		return v.String()
	case v.CanInt():
		return strconv.FormatInt(v.Int(), 10)
	case v.CanUint():
		return strconv.FormatUint(v.Uint(), 10)
	case v.CanFloat():
		return strconv.FormatFloat(v.Float(), 'g', -1, v.Type().Bits())
	}
	return fmt.Sprint(value)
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
			shape.PinZones(reflect.ValueOf(&t))
			values[i] = t
		}
		if text, ok := given[p.Name]; ok {
			value, err := p.Parse(text)
			if err != nil {
				faults = append(faults, usage.Errorf("-%s %q: %w", p.Flag(), text, err))
				continue
			}
			values[i] = value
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
