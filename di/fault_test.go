package di_test

import (
	"errors"
	"io/fs"
	"reflect"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/di"
)

var originPattern = regexp.MustCompile(`\w+_test\.go:\d+`)

func withTag(tag reflect.StructTag) any {
	return reflect.New(reflect.StructOf([]reflect.StructField{{Name: "X", Type: reflect.TypeFor[int](), Tag: tag}})).Interface()
}

func TestFaults(t *testing.T) {
	type bind = func(*di.Container)
	none := func(*di.Container) {}
	provide := func(f any) bind { return func(c *di.Container) { di.Provide(c, f) } }
	tests := []struct {
		name   string
		bind   bind
		target any
		want   string // with @ for each file:line
	}{
		{"unbound", none, &repo{}, `repo.DB: nothing is bound to the name "DB" or the type *di_test.db`},
		{"tag's name alone", func(c *di.Container) { di.Bind(c, 1) }, &named[int]{}, `nothing is bound to the name "a.b" (wanted as int); int (@) is bound by type`},
		{"named is not found by type", func(c *di.Container) { di.BindName(c, "y", 1) }, &one[int]{}, "\"y\" int (@) is bound by name, which `inject:\"y\"` would find"},
		{"named parameter", func(c *di.Container) { di.BindName(c, "y", config{}); di.Provide(c, newDB) }, &repo{}, "takes a struct with a field tagged `inject:\"y\"`"},
		{"spelling", func(c *di.Container) { di.BindName(c, "a_b", "") }, &named[int]{}, `did you mean "a_b" string (@)?`},
		{"pointer for value", func(c *di.Container) { di.Bind(c, &config{}) }, &one[config]{}, "there is *di_test.config (@), a pointer where a value is wanted"},
		{"value for pointer", func(c *di.Container) { di.Bind(c, db{}) }, &repo{}, "there is di_test.db (@), a value where a pointer is wanted"},
		{"pointer receiver", func(c *di.Container) { di.Bind(c, otherClock{}) }, &one[Clock]{}, "a value where a pointer is wanted"},
		{"behind an interface", func(c *di.Container) { di.Bind[Clock](c, fixedClock(1)) }, &one[fixedClock]{}, "there is di_test.Clock (@), an interface"},
		{"namesake", func(c *di.Container) { type config struct{}; di.Bind(c, config{}) }, &one[config]{}, "another type of the same name"},
		{"name of the wrong type", func(c *di.Container) { di.Bind(c, 1); di.BindName(c, "x", "") }, &maybe[int]{}, `.X: wants int, but its name is bound as "x" string (@)`},
		{"nil for a number", func(c *di.Container) { di.BindName[any](c, "x", nil) }, &one[int]{}, "which is nil"},
		{"two candidates", func(c *di.Container) { di.Bind(c, fixedClock(1)); di.Bind(c, &otherClock{}) }, &maybe[Clock]{}, "2 bindings fit di_test.Clock: di_test.fixedClock (@), *di_test.otherClock (@); choose one"},
		{"optional with a broken binding", provide(newDB), &maybe[*db]{}, "func(di_test.config) *di_test.db, parameter 1: nothing is bound to the type di_test.config\nneeded by *di_test.db (@), for maybe["},
		{"type twice", func(c *di.Container) { di.Bind(c, 1); di.Provide(c, func() int { return 2 }) }, &config{}, "int (@): bound twice, first as int (@)"},
		{"name twice", func(c *di.Container) { di.BindName(c, "x", 1); di.BindName(c, "X", "") }, &one[int]{}, `"X" string (@): bound twice, first as "x" int (@)`},
		{"tagged struct by value", func(c *di.Container) { di.Bind(c, repo{}) }, &one[repo]{}, "repo.DB is tagged, but nothing fills the di_test.repo in di_test.repo (@)"},
		{"empty name", func(c *di.Container) { di.BindName(c, "", 1) }, &config{}, "int (@): the name is empty"},
		{"comma", func(c *di.Container) { di.BindName(c, "a,b", 1) }, &config{}, "a name with a comma"},
		{"no function", provide(3), &config{}, "binding (@): a constructor is a func(...) T, which may also return a cleanup func() and then an error, not int"},
		{"no function by name", func(c *di.Container) { di.ProvideName(c, "x", nil) }, &one[int]{}, `"x" (@): a constructor is`},
		{"nil function", provide((func() int)(nil)), &one[int]{}, "int (@): the constructor is nil"},
		{"no result", provide(func() {}), &config{}, "not a func()"},
		{"only an error", provide(func() error { return nil }), &config{}, "not a func() error"},
		{"second result", provide(func() (int, bool) { return 0, true }), &one[int]{}, "not a func() (int, bool)"},
		{"nil for each", func(c *di.Container) { di.ProvideEach[int](c, nil) }, &one[int]{}, "int (@): the function is nil"},
		{"no name for each", func(c *di.Container) {
			di.ProvideEach(c, func(name string) config { return config{name} })
			di.Provide(c, newDB)
		}, &repo{}, "ask through a tagged struct"},
		{"all of nothing", none, &rules{}, "nothing is bound that is a di_test.Clock"},
		{"all of no slice", none, withTag(`inject:",all"`), `the option "all" is for a slice`},
		{"constructor bound as a value", func(c *di.Container) { di.Bind(c, newDB) }, &repo{}, "a constructor, which Provide would call"},
		{"unknown option", none, withTag(`inject:",optinal"`), `struct.X: the tag has the unknown option "optinal"`},
		{"bare tag", none, withTag(`inject`), "is malformed"},
		{"space in tag", none, withTag(`json:"x" inject: ""`), "is malformed"},
		{"nil target", none, nil, "target 1 must be a pointer to a struct, but is nil"},
		{"nil pointer", none, (*repo)(nil), "but is a nil *di_test.repo"},
		{"struct by value", none, repo{}, "pass its address"},
		{"pointer to pointer", none, new(*repo), "but is a **di_test.repo"},
		{"nothing to wrap", provide(func(int) int { return 0 }), &one[int]{}, "wraps an earlier one, and there is none"},
		{"cycle of three", func(c *di.Container) {
			di.Provide(c, func(string) int { return 0 })
			di.Provide(c, func(one[bool]) string { return "" })
			di.Provide(c, func(int) bool { return true })
		}, &one[int]{}, ": int (@) -> string (@) -> bool (@) -> int (@);"},
		{"cycle of a field and a parameter", func(c *di.Container) {
			di.Bind(c, &repo{})
			di.Provide(c, func(*repo) *db { return nil })
		}, &one[*repo]{}, ": *di_test.db (@) -> *di_test.repo (@) -> *di_test.db (@);"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			c := di.New()
			tt.bind(c)
			for _, c := range []*di.Container{c, c.Child()} {
				err := c.Inject(tt.target)
				assert.Len(t, faultsIn(t, err), 1)
				assert.Contains(t, originPattern.ReplaceAllString(err.Error(), "@"), tt.want)
				assert.EqualError(t, c.Check(tt.target), err.Error())
				_, explained := c.Explain(tt.target)
				assert.EqualError(t, explained, err.Error())
			}
		})
	}
}

func TestOtherTagsAreNoFault(t *testing.T) {
	for _, tag := range []reflect.StructTag{`doc:"we inject: it"`, `doc:"a \" inject"`, `noinject:""`} {
		assert.NoError(t, di.New().Inject(withTag(tag)), tag)
	}
}

func TestSpelling(t *testing.T) {
	for name, near := range map[string]bool{
		"min-year": true, "minYaer": true, "minYears": true, "mnYear": true, "minYeer": true,
		"maxYear": false, "year": false, "region": false,
	} {
		c := di.New()
		di.BindName(c, name, "")
		assert.Equal(t, near, regexp.MustCompile("did you mean").MatchString(c.Check(withTag(`inject:"minYear"`)).Error()), name)
	}
}

func TestEveryFaultAtOnce(t *testing.T) {
	c := di.New()
	di.Provide(c, 1)
	di.Provide(c, func() bool { t.Error("constructed despite a fault"); return true })
	di.Bind(c, "fine")
	good, lazy := one[string]{}, one[bool]{}
	err := c.Inject(&good, &lazy, &repo{}, &repo{}, &named[int]{}, 5)
	assert.Len(t, faultsIn(t, err), 4)
	assert.ErrorContains(t, err, "di: 4 faults:\n  - ")
	assert.Zero(t, good)

	_, err = di.Get[string](c)
	assert.ErrorContains(t, err, "a constructor is")
	assert.ErrorContains(t, c.Check(), "a constructor is")
	assert.ErrorContains(t, c.Inject(), "a constructor is")
}

func TestWarmTargetsWaitForTheRest(t *testing.T) {
	c := di.New()
	di.Bind(c, 7)
	require.NoError(t, c.Inject(&inner{}))
	for _, bad := range []any{&repo{}, (*inner)(nil), nil} {
		var good inner
		assert.Error(t, c.Inject(&good, bad))
		assert.Zero(t, good)
	}
	di.Bind(c, 8)
	assert.ErrorContains(t, c.Inject(&inner{}), "bound twice")
}

func TestFailingConstructors(t *testing.T) {
	errDown, calls := errors.New("down"), 0
	c := di.New()
	di.Bind(c, "fine")
	di.Provide(c, func() (config, error) { calls++; return config{}, errDown })
	di.Provide(c, func(config) *db { t.Error("called without its parameter"); return nil })
	di.Provide(c, func() int { calls++; panic("boom") })
	di.Provide(c, func() bool { calls++; panic(&fs.PathError{Op: "open", Err: fs.ErrNotExist}) })

	var good one[string]
	targets := []any{&good, &repo{}, &maybe[int]{}, &one[bool]{}}
	require.NoError(t, c.Check(targets...))
	require.Zero(t, calls)
	for _, c := range []*di.Container{c, c, c.Child()} {
		err := c.Inject(targets...)
		assert.Len(t, faultsIn(t, err), 3)
		assert.ErrorIs(t, err, errDown)
		assert.ErrorAs(t, err, new(*fs.PathError))
		assert.ErrorContains(t, err, "repo.DB: the constructor of di_test.config (fault_test.go:")
		assert.ErrorContains(t, err, "panic: boom")
		assert.ErrorContains(t, err, "TestFailingConstructors.func3", "the stack")
	}
	assert.Equal(t, 3, calls)
	assert.Zero(t, good)
}

// bindVia is generic and small enough to inline, both of which reshape the stack.
func bindVia[T any](c *di.Container, v T) func() string {
	return func() string { di.Bind(c, v); return here() }
}

// These are called through wrappers that the compiler makes.
var (
	bindInt    = di.Bind[int]
	provideAny = di.Provide
)

func TestOrigins(t *testing.T) {
	zero := func() int { return 0 }
	for name, bind := range map[string]func(c *di.Container) string{
		"Bind":           func(c *di.Container) string { di.Bind(c, 1); return here() },
		"BindName":       func(c *di.Container) string { di.BindName(c, "x", 1); return here() },
		"Provide":        func(c *di.Container) string { di.Provide(c, zero); return here() },
		"ProvideName":    func(c *di.Container) string { di.ProvideName(c, "x", zero); return here() },
		"ProvideEach":    func(c *di.Container) string { di.ProvideEach(c, func(string) int { return 0 }); return here() },
		"generic caller": func(c *di.Container) string { return bindVia(c, 1)() },
		"generic value":  func(c *di.Container) string { bindInt(c, 1); return here() },
		"function value": func(c *di.Container) string { provideAny(c, zero); return here() },
		"deferred":       func(c *di.Container) string { defer di.Bind(c, 1); return here() },
	} {
		c := di.New()
		want := bind(c)
		assert.Equal(t, want, calls.Bindings(c)[0].Origin, name)
	}
}
