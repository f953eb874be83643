package di_test

import (
	"errors"
	"io"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/di"
)

type (
	ping struct {
		Pong *pong `inject:""`
	}
	pong struct {
		Ping *ping `inject:""`
		N    int   `inject:""`
	}
)

type wiredClock struct {
	N int `inject:""`
}

func (c *wiredClock) Year() int { return c.N }

func TestParameters(t *testing.T) {
	c := di.New()
	di.Bind(c, fixedClock(1))
	di.BindName(c, "a.b", "named")
	di.Bind(c, 7)
	di.Bind(c, config{"untagged"})
	di.Provide(c, func(clock Clock, in named[string], m Middle, cfg config, rest ...bool) []any {
		return []any{clock, in.X, m.inner.N, cfg, rest}
	})
	assert.Equal(t, []any{fixedClock(1), "named", 7, config{"untagged"}, []bool(nil)}, get[[]any](t, c))

	child := c.Child()
	di.Bind(child, []bool{true})
	assert.Equal(t, []bool{true}, get[[]any](t, child)[4])
}

func TestWhatIsFilled(t *testing.T) {
	tests := []struct {
		name string
		bind func(*di.Container)
		want int
	}{
		{"bound", func(c *di.Container) { di.Bind(c, &wiredClock{}) }, 7},
		{"bound as an interface", func(c *di.Container) { di.Bind[Clock](c, &wiredClock{}) }, 7},
		{"bound as any", func(c *di.Container) { di.BindName[any](c, "x", &wiredClock{}) }, 7},
		{"provided", func(c *di.Container) { di.Provide(c, func() *wiredClock { return &wiredClock{} }) }, 7},
		{"provided for each", func(c *di.Container) { di.ProvideEach(c, func(string) *wiredClock { return &wiredClock{} }) }, 7},
		{"bound as it is", func(c *di.Container) { di.Bind[Clock](c, &wiredClock{3}, di.AsIs()) }, 3},
		{"provided as it is", func(c *di.Container) { di.Provide(c, func() *wiredClock { return &wiredClock{} }, di.AsIs()) }, 0},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			c := di.New()
			di.Bind(c, 7)
			tt.bind(c)
			var first one[Clock]
			require.NoError(t, c.Inject(&first))
			assert.Equal(t, tt.want, first.X.Year())

			first.X.(*wiredClock).N = -1
			var second maybe[Clock]
			require.NoError(t, c.Child().Inject(&second))
			assert.Same(t, first.X, second.X)
			assert.Equal(t, -1, second.X.Year(), "filled only once")
		})
	}
}

func TestCheckChangesNothing(t *testing.T) {
	c := di.New()
	bound := layers(c)
	var target one[*service]
	require.NoError(t, c.Check(&target))
	_, err := c.Explain(&target)
	require.NoError(t, err)
	assert.Nil(t, target.X)
	assert.Nil(t, bound.DB)
}

func TestCyclesThroughFields(t *testing.T) {
	for name, bind := range map[string]func(*di.Container){
		"bound": func(c *di.Container) { di.Bind(c, &ping{}); di.Bind(c, &pong{}) },
		"mixed": func(c *di.Container) { di.Bind(c, &ping{}); di.Provide(c, func() *pong { return &pong{} }) },
		"provided": func(c *di.Container) {
			di.Provide(c, func(int) *ping { return &ping{} })
			di.Provide(c, func() *pong { return &pong{} })
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := di.New()
			bind(c)
			di.Bind(c, 1)
			di.Provide(c, func(p *pong) bool { return p.Ping.Pong == p })
			child := c.Child()
			di.Bind(child, 2)

			for want, c := range map[int]*di.Container{1: c, 2: child} {
				assert.True(t, get[bool](t, c), "a constructor sees the cycle finished")
				p := get[*ping](t, c)
				assert.Same(t, p, p.Pong.Ping)
				assert.Equal(t, want, p.Pong.N)
			}
		})
	}
}

func TestProvideEach(t *testing.T) {
	var made []string
	c := di.New()
	di.ProvideEach(c, func(name string) *config { made = append(made, name); return &config{name} })
	di.BindName(c, "bound", &config{"by name"})
	type target struct {
		Hits  *config `inject:""`
		hits  *config `inject:""`
		Again *config `inject:"Hits"`
		Dots  *config `inject:"a.b"`
		Bound *config `inject:""`
	}
	var a, b target
	require.NoError(t, c.Inject(&a))
	require.NoError(t, c.Child().Inject(&b))
	assert.Equal(t, target{&config{"Hits"}, &config{"hits"}, &config{"Hits"}, &config{"a.b"}, &config{"by name"}}, a)
	assert.Same(t, a.Hits, b.Again)
	assert.Equal(t, []string{"Hits", "hits", "a.b"}, made)

	_, err := di.Get[*config](c)
	assert.ErrorContains(t, err, "one value per name")

	child := c.Child()
	di.Bind(child, &config{"override"})
	require.NoError(t, child.Inject(&b))
	assert.Equal(t, []string{"override", "override"}, []string{b.Hits.dsn, b.Dots.dsn})

	di.BindName(child, "x", 1)
	assert.ErrorContains(t, child.Check(&one[*config]{}), "its name is bound as")
}

func TestConstructorMayUseTheContainer(t *testing.T) {
	c := di.New()
	layers(c)
	di.Provide(c, func() (string, error) {
		di.Bind(c, 1)
		d, err := di.Get[*db](c)
		return d.cfg.dsn, err
	})
	assert.Equal(t, "prod", get[string](t, c))
	assert.Equal(t, 1, get[int](t, c))
}

func TestConstructorEndsItsGoroutine(t *testing.T) {
	c := di.New()
	di.Provide(c, func() int { runtime.Goexit(); return 1 })
	done := make(chan struct{})
	go func() {
		defer close(done)
		_, _ = di.Get[int](c)
	}()
	<-done
	_, err := di.Get[int](c)
	assert.ErrorContains(t, err, "ended its goroutine")
}

// A resource is a distinct closable type for each T.
type resource[T any] struct {
	onClose func() error
	Needs   T `inject:",optional"`
}

func (r *resource[T]) Close() error { return r.onClose() }

type closeLog []string

func open[T any](log *closeLog, name string) *resource[T] {
	return &resource[T]{onClose: func() error { *log = append(*log, name); return nil }}
}

type (
	low  = *resource[bool]
	mid  = *resource[low]
	high = *resource[string]
)

func TestCloseOrder(t *testing.T) {
	var log closeLog
	c := di.New()
	di.Provide(c, func(mid) high { return open[string](&log, "high") })
	di.Provide(c, func() low { return open[bool](&log, "low") })
	di.Provide(c, func() mid { return open[low](&log, "mid") })
	di.Provide(c, func() *resource[int] { return open[int](&log, "never built") })
	di.Bind(c, open[uint](&log, "bound"))
	get[*resource[uint]](t, c)

	child := c.Child()
	di.Bind(child, "override")
	get[high](t, child)
	require.NoError(t, child.Close())
	assert.Equal(t, closeLog{"high"}, log, "the rest is the parent's")

	log = nil
	var target one[high]
	sibling := c.Child()
	require.NoError(t, sibling.Inject(&target))
	require.NoError(t, c.Close())
	require.NoError(t, c.Close())
	assert.Equal(t, closeLog{"high", "mid", "low"}, log)

	for _, c := range []*di.Container{c, child, sibling} {
		assert.EqualError(t, c.Inject(&target), "di: the container is closed")
	}
}

func TestCloseOnlyWhatWasBuilt(t *testing.T) {
	type holder struct{ r low }
	passOn := func(r low) io.Closer { return r }
	unwrap := func(h holder) io.Closer { return h.r }
	tests := []struct {
		name        string
		bound       bool
		constructor any
		want        closeLog
	}{
		{"provided, passed on", false, passOn, closeLog{"low"}},
		{"provided, unwrapped", false, unwrap, closeLog{"low"}},
		{"bound, passed on", true, passOn, nil},
		{"bound, unwrapped", true, unwrap, nil},
		{"nil interface", false, func() io.Closer { return nil }, nil},
		{"nil pointer", false, func() io.Closer { return low(nil) }, nil},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			var log closeLog
			c := di.New()
			if r := open[bool](&log, "low"); tt.bound {
				di.Bind(c, r)
			} else {
				di.Provide(c, func() low { return r })
			}
			di.Provide(c, func(r low) holder { return holder{r} })
			child := c.Child()
			for _, c := range []*di.Container{c, child} {
				di.Provide(c, tt.constructor)
				get[io.Closer](t, c)
			}
			require.NoError(t, child.Close())
			assert.Empty(t, log)
			require.NoError(t, c.Close())
			assert.Equal(t, tt.want, log)
		})
	}
}

func TestCloseReportsEveryFailure(t *testing.T) {
	var log closeLog
	errStuck := errors.New("stuck")
	c := di.New()
	di.Provide(c, func() low { return open[bool](&log, "low") })
	di.Provide(c, func() mid { return &resource[low]{onClose: func() error { return errStuck }} })
	di.Provide(c, func(mid) high { return &resource[string]{onClose: func() error { panic("boom") }} })
	di.Provide(c, func(high) (int, error) { return 0, errors.New("late failure") })
	require.ErrorContains(t, c.Inject(&one[int]{}), "late failure")

	err := c.Close()
	assert.Len(t, faultsIn(t, err), 2)
	assert.ErrorIs(t, err, errStuck)
	assert.ErrorContains(t, err, "panic: boom")
	assert.Equal(t, closeLog{"low"}, log)
}

func TestCloseDuringConstruction(t *testing.T) {
	var log closeLog
	c := di.New()
	di.Provide(c, func() (low, error) { return open[bool](&log, "low"), c.Close() })
	_, err := di.Get[low](c)
	assert.ErrorContains(t, err, "closed")
	assert.Equal(t, closeLog{"low"}, log)
}
