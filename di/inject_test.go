package di_test

import (
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/di"
)

func TestMatching(t *testing.T) {
	type names []string
	type greek struct {
		Σοφός int `inject:""`
	}
	tests := []struct {
		name         string
		bind         func(*di.Container)
		target, want any
	}{
		{"name in any case", func(c *di.Container) { di.BindName(c, "x", 1) }, &one[int]{}, &one[int]{1}},
		{"name beyond ASCII", func(c *di.Container) { di.BindName(c, "ΣΟΦΌΣ", 1) }, &greek{}, &greek{1}},
		{"name before type", func(c *di.Container) { di.Bind(c, 2); di.BindName(c, "X", 1) }, &one[int]{}, &one[int]{1}},
		{"name of an assignable type", func(c *di.Container) { di.BindName(c, "x", fixedClock(1)) }, &one[Clock]{}, &one[Clock]{fixedClock(1)}},
		{"name in the tag", func(c *di.Container) { di.BindName(c, "x", 2); di.BindName(c, "A.B", 1) }, &named[int]{}, &named[int]{1}},
		{"any by its dynamic type", func(c *di.Container) { di.BindName[any](c, "x", 1) }, &one[int]{}, &one[int]{1}},
		{"provided name", func(c *di.Container) { di.ProvideName(c, "x", func() int { return 1 }) }, &one[int]{}, &one[int]{1}},
		{"exact before assignable", func(c *di.Container) {
			di.Bind(c, fixedClock(2))
			di.Bind[Clock](c, fixedClock(1))
			di.Bind(c, &otherClock{})
		}, &one[Clock]{}, &one[Clock]{fixedClock(1)}},
		{"the one assignable", func(c *di.Container) {
			di.Bind(c, fixedClock(1))
			di.BindName(c, "y", &otherClock{})
		}, &one[Clock]{}, &one[Clock]{fixedClock(1)}},
		{"assignable but no interface", func(c *di.Container) { di.Bind(c, []string{"a"}) }, &one[names]{}, &one[names]{names{"a"}}},
		{"default overwritten", func(c *di.Container) { di.Bind(c, 0) }, &one[int]{9}, &one[int]{}},
		{"nil pointer", func(c *di.Container) { di.Bind[*repo](c, nil) }, &one[*repo]{&repo{}}, &one[*repo]{}},
		{"nil interface", func(c *di.Container) { di.Bind[Clock](c, nil) }, &one[Clock]{fixedClock(9)}, &one[Clock]{}},
		{"nil interface to a narrower one", func(c *di.Container) { di.Bind[io.ReadCloser](c, nil) }, &one[io.Reader]{strings.NewReader("")}, &one[io.Reader]{}},
		{"typed nil in an interface", func(c *di.Container) { di.Bind[*otherClock](c, nil) }, &one[Clock]{}, &one[Clock]{(*otherClock)(nil)}},
		{"untyped nil", func(c *di.Container) { di.BindName[any](c, "x", nil) }, &one[[]int]{[]int{9}}, &one[[]int]{}},
		{"provided nil", func(c *di.Container) {
			di.Bind(c, &db{})
			di.Provide(c, func() *repo { return nil })
		}, &one[*repo]{&repo{}}, &one[*repo]{}},
		{"optional and unbound", func(*di.Container) {}, &maybe[int]{9}, &maybe[int]{9}},
		{"optional and bound", func(c *di.Container) { di.Bind(c, 1) }, &maybe[int]{9}, &maybe[int]{1}},
		{"no tags", func(c *di.Container) { di.Bind(c, "x") }, &config{"a"}, &config{"a"}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			c := di.New()
			tt.bind(c)
			require.NoError(t, c.Check(tt.target))
			for range 2 { // cold, then warm
				got := reflect.New(reflect.TypeOf(tt.target).Elem())
				got.Elem().Set(reflect.ValueOf(tt.target).Elem())
				require.NoError(t, c.Inject(got.Interface()))
				assert.Equal(t, tt.want, got.Interface())
			}
		})
	}
}

// copies checks that v arrives whole in an unexported field, and that nothing
// around the field is touched.
func copies[T any](t *testing.T, v T) {
	t.Run(reflect.TypeFor[T]().String(), func(t *testing.T) {
		type fenced struct {
			before [3]byte
			x      T `inject:""`
			after  [17]byte
		}
		got := fenced{before: [3]byte{1, 2, 3}, after: [17]byte([]byte("seventeen letters"))}
		want := got
		want.x = v
		c := di.New()
		di.Bind(c, v)
		require.NoError(t, c.Inject(&got))
		assert.Equal(t, want, got)
	})
}

func TestEveryLayout(t *testing.T) {
	copies(t, true)
	copies(t, int8(-1))
	copies(t, int16(-2))
	copies(t, int32(-3))
	copies(t, int64(-4))
	copies(t, uintptr(5))
	copies(t, float32(1.5))
	copies(t, 2.5)
	copies(t, complex64(1+2i))
	copies(t, 3+4i)
	copies(t, "text")
	copies(t, []string{"a", "b"})
	copies(t, map[int]int{1: 2})
	copies(t, make(chan int))
	copies(t, new(7))
	copies(t, [1]*int{new(8)})
	copies(t, [3]byte{7, 8, 9})
	copies(t, struct{}{})
	copies(t, time.Unix(1, 2))
	copies[any](t, config{"a"})
	copies[Clock](t, fixedClock(1999))

	c := di.New()
	di.Bind(c, strings.ToUpper)
	var f one[func(string) string]
	require.NoError(t, c.Inject(&f))
	assert.Equal(t, "A", f.X("a"))
}

type (
	inner struct {
		N int `inject:""`
	}
	Middle struct {
		*inner
		N int `inject:""`
	}
	untagged struct{ n int }
	outer    struct {
		*untagged
		*Middle
		maybe[string]
		*config `inject:""`
		plain   inner `inject:"-"`
		n       int   `inject:""`
	}
	chain struct {
		*chain
		N int `inject:""`
	}
)

func TestEmbedded(t *testing.T) {
	c := di.New()
	di.Bind(c, 7)
	di.Bind(c, "s")
	di.Bind(c, &config{"a"})
	want := outer{Middle: &Middle{&inner{7}, 7}, maybe: maybe[string]{"s"}, config: &config{"a"}, n: 7}

	var fresh outer
	require.NoError(t, c.Inject(&fresh))
	assert.Equal(t, want, fresh)
	assert.Zero(t, fresh.plain, "its tag says to leave it")

	kept := &inner{}
	existing := outer{Middle: &Middle{inner: kept}, untagged: &untagged{n: 1}}
	require.NoError(t, c.Inject(&existing))
	assert.Same(t, kept, existing.inner)
	assert.Equal(t, []int{7, 1}, []int{kept.N, existing.untagged.n})

	var link chain
	require.NoError(t, c.Inject(&link))
	assert.Equal(t, chain{chain: nil, N: 7}, link)

	var failed outer
	assert.ErrorContains(t, di.New().Inject(&failed), "outer.Middle.inner.N:")
	assert.Zero(t, failed)
}

func TestLenient(t *testing.T) {
	for name, c := range map[string]*di.Container{
		"root":      di.New(di.Lenient()),
		"inherited": di.New(di.Lenient()).Child(),
		"child":     di.New().Child(di.Lenient()),
	} {
		t.Run(name, func(t *testing.T) {
			target := one[int]{9}
			require.NoError(t, c.Inject(&target))
			assert.Equal(t, 9, target.X)

			_, err := di.Get[int](c)
			assert.ErrorContains(t, err, "Get[int]: nothing is bound")
			di.Provide(c, newDB)
			assert.ErrorContains(t, c.Inject(&repo{}), "parameter 1: nothing is bound")
			di.BindName(c, "x", "text")
			assert.ErrorContains(t, c.Inject(&target), "wants int")
		})
	}

	strict := di.New()
	di.Bind(strict, &repo{})
	assert.ErrorContains(t, strict.Child(di.Lenient()).Inject(&one[*repo]{}), "repo.DB")
}

func TestLaterBindingsAreSeen(t *testing.T) {
	parent := di.New()
	c := parent.Child()
	var target maybe[int]
	for want, bind := range []func(){
		func() {},
		func() { di.Bind(parent, 1) },
		func() { di.Bind(c, 2) },
		func() { di.BindName(parent, "x", 3) },
	} {
		bind()
		require.NoError(t, c.Inject(&target))
		assert.Equal(t, want, target.X)
	}
}

func TestManyBindings(t *testing.T) {
	c := di.New()
	var fields []reflect.StructField
	for i := range 2000 {
		di.BindName(c, fmt.Sprint("n", i), i)
		fields = append(fields, reflect.StructField{Name: fmt.Sprint("N", i), Type: reflect.TypeFor[int](), Tag: `inject:""`})
	}
	v := reflect.New(reflect.StructOf(fields))
	require.NoError(t, c.Inject(v.Interface()))
	for i := range fields {
		require.EqualValues(t, i, v.Elem().Field(i).Int())
	}
}

func TestGetAndInjectOfOneType(t *testing.T) {
	c := di.New()
	bound := layers(c)
	for range 2 {
		var r repo
		require.NoError(t, c.Inject(&r))
		assert.Same(t, bound, get[*repo](t, c))
		assert.Same(t, r.DB, get[*db](t, c))
	}
}

func TestFactory(t *testing.T) {
	c := di.New()
	di.Bind(c, 7)

	newInner, err := di.Factory[inner](c)
	require.NoError(t, err)
	assert.Equal(t, inner{7}, newInner())

	newMiddle, err := di.Factory[Middle](c)
	require.NoError(t, err)
	newMiddle().inner.N++
	assert.Equal(t, Middle{&inner{7}, 7}, newMiddle())

	newPointer, err := di.Factory[*Middle](c)
	require.NoError(t, err)
	newPointer().N++
	newPointer().inner.N++
	assert.Equal(t, &Middle{&inner{7}, 7}, newPointer())

	_, err = di.Factory[int](c)
	assert.ErrorContains(t, err, "a Factory makes a struct or a pointer to one, not int")
	_, err = di.Factory[repo](c)
	assert.ErrorContains(t, err, "repo.DB")
	_, err = di.Factory[*repo](c)
	assert.ErrorContains(t, err, "repo.DB")
}

func TestAllocations(t *testing.T) {
	c := di.New()
	layers(c)
	di.Bind(c, 7)
	di.Bind(c, fixedClock(1))
	newRepo, err := di.Factory[repo](c)
	require.NoError(t, err)
	var (
		a one[*service]
		b one[Clock]
		m Middle
		v one[config]
	)
	tests := []struct {
		name string
		max  float64
		call func() error
	}{
		{"warm Inject", 0, func() error { return c.Inject(&a, &b, &m, &v) }},
		{"warm Get, for its result", 1, func() error { _, err := di.Get[*service](c); return err }},
		{"Factory", 0, func() error { newRepo(); return nil }},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			assert.LessOrEqual(t, testing.AllocsPerRun(100, func() { err = tt.call() }), tt.max)
			assert.NoError(t, err)
		})
	}
}
