package di_test

import (
	"context"
	"io"
	"reflect"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/di"
)

type limits struct {
	Min int `inject:""`
}

func (l limits) Year() int { return l.Min }

type holder[T any] struct{ held T }

func TestNoTagIsLeftZeroInSilence(t *testing.T) {
	type bind = func(*di.Container)
	none := func(*di.Container) {}
	provide := func(f any) bind { return func(c *di.Container) { di.Provide(c, f) } }
	type locked struct {
		_      sync.Mutex
		Limits limits
	}
	type params struct {
		N      int `inject:""`
		Limits limits
	}
	for name, tt := range map[string]struct {
		bind   bind
		target any
	}{
		"untagged field":        {none, &holder[limits]{}},
		"beside a lock":         {none, &locked{}},
		"untagged pointer":      {none, &holder[*limits]{&limits{}}},
		"untagged interface":    {none, &holder[Clock]{limits{}}},
		"in a bound struct":     {func(c *di.Container) { di.Bind(c, &holder[limits]{}) }, &one[*holder[limits]]{}},
		"in a bound slice":      {func(c *di.Container) { di.Bind(c, []Clock{&limits{}}) }, &one[[]Clock]{}},
		"in a bound map":        {func(c *di.Container) { di.Bind(c, map[int]limits{1: {}}) }, &one[map[int]limits]{}},
		"in a parameter struct": {provide(func(params) bool { return true }), &one[bool]{}},
		"provided interface":    {provide(func() Clock { return &limits{} }), &one[Clock]{}},
		"provided value":        {provide(func() limits { return limits{} }), &one[limits]{}},
		"provided slice":        {provide(func() []*limits { return []*limits{{}} }), &one[[]*limits]{}},
	} {
		c := di.New()
		di.Bind(c, 5)
		tt.bind(c)
		assert.ErrorContains(t, c.Inject(tt.target), "limits.Min is tagged, but nothing fills", name)
	}
	for _, tag := range []reflect.StructTag{`injec:""`, `Inject:""`, `inejct:""`, `injected:""`} {
		assert.ErrorContains(t, di.New().Inject(withTag(tag)), "misspelt", tag)
	}
}

func TestFinishedStructsAreNoFault(t *testing.T) {
	c, bound := di.New(), &limits{}
	di.BindName(c, "min", 0)
	di.Provide(c, func(l limits) Clock { return &l })
	di.Bind(c, holder[limits]{limits{3}})
	require.NoError(t, c.Inject(&one[Clock]{}, &one[holder[limits]]{}))

	c = di.New()
	di.Bind(c, 5)
	di.Bind(c, bound)
	di.Bind(c, []Clock{bound})
	assert.Equal(t, 5, get[[]Clock](t, c)[0].Year())
}

type pool struct{ closed int }

func (p *pool) Close() error { p.closed++; return nil }

type (
	embedsPool   struct{ *pool }
	embedsDeeply struct{ embedsPool }
	embedsCloser struct{ io.Closer }
	embedsTagged struct {
		*pool `inject:""`
	}
	closesItself[T any] struct {
		*pool
		own *pool
	}
	closesWithContext struct{ own *pool }
)

func (c *closesItself[T]) Close() error                     { return c.own.Close() }
func (c closesWithContext) Close(ctx context.Context) error { c.own.closed++; return ctx.Err() }

func TestAContainerClosesJustWhatItMade(t *testing.T) {
	var own *pool
	for name, tt := range map[string]struct {
		constructor any
		closes      int
	}{
		"embeds the shared":   {func(p *pool) *embedsPool { return &embedsPool{p} }, 0},
		"by value":            {func(p *pool) embedsPool { return embedsPool{p} }, 0},
		"two deep":            {func(p *pool) *embedsDeeply { return &embedsDeeply{embedsPool{p}} }, 0},
		"as an interface":     {func(p *pool) io.Closer { return embedsCloser{p} }, 0},
		"injected":            {func() *embedsTagged { return &embedsTagged{} }, 0},
		"embeds its own":      {func(*pool) *embedsPool { return &embedsPool{own} }, 1},
		"has its own Close":   {func(p *pool) *closesItself[int] { return &closesItself[int]{p, own} }, 1},
		"Close(ctx)":          {func() closesWithContext { return closesWithContext{own} }, 1},
		"cleanup":             {func() (int, func(), error) { return 1, func() { own.closed++ }, nil }, 1},
		"cleanup, not Close":  {func() (embedsPool, func() error) { return embedsPool{own}, own.Close }, 1},
		"cleanup that is nil": {func() (int, func() error) { return 1, nil }, 0},
	} {
		t.Run(name, func(t *testing.T) {
			own = new(pool)
			parent := di.New()
			di.Provide(parent, func() *pool { return new(pool) })
			shared, task := get[*pool](t, parent), parent.Child()
			di.ProvideName(task, "x", tt.constructor)
			require.NoError(t, task.Inject(&one[any]{}))
			require.NoError(t, task.Close())
			assert.Equal(t, []int{0, tt.closes}, []int{shared.closed, own.closed})
			require.NoError(t, parent.Close())
			assert.Equal(t, 1, shared.closed)
		})
	}
}

func TestAskingForItsOwnResultFails(t *testing.T) {
	for name, provide := range map[string]func(*di.Container){
		"itself": func(c *di.Container) { di.Provide(c, func() (int, error) { return di.Get[int](c) }) },
		"through another": func(c *di.Container) {
			di.Provide(c, func() (int, error) { _, err := di.Get[string](c); return 0, err })
			di.Provide(c, func() (string, error) { _, err := di.Get[int](c); return "", err })
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := di.New()
			provide(c)
			_, err := di.Get[int](c)
			assert.ErrorContains(t, err, "its own result")
		})
	}
}

type deferred struct{ body func() (int, error) }

func (d deferred) call() (int, error) { return d.body() }

//go:noinline
func closureOf(body func() (int, error)) func() (int, error) {
	return func() (int, error) { return body() }
}

func TestAConstructorWaitsForAnotherWithTheSameCode(t *testing.T) {
	for name, wrap := range map[string]func(func() (int, error)) func() (int, error){
		"one literal": closureOf,
		"one method":  func(body func() (int, error)) func() (int, error) { return deferred{body}.call },
	} {
		t.Run(name, func(t *testing.T) {
			inner, outer := di.New(), di.New()
			started, asking := make(chan struct{}), make(chan struct{})
			di.Provide(inner, wrap(func() (int, error) {
				close(started)
				<-asking
				time.Sleep(50 * time.Millisecond)
				return 7, nil
			}))
			di.Provide(outer, wrap(func() (int, error) { close(asking); return di.Get[int](inner) }))
			go func() { _, _ = di.Get[int](inner) }()
			<-started
			assert.Equal(t, 7, get[int](t, outer))
		})
	}
}
