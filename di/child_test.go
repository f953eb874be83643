package di_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/di"
)

func TestOverrideAtDepth(t *testing.T) {
	for _, parentFirst := range []bool{true, false} {
		t.Run(fmt.Sprint("parent first: ", parentFirst), func(t *testing.T) {
			c := di.New()
			bound := layers(c)
			if parentFirst {
				get[*service](t, c)
			}
			before := *bound
			child := c.Child()
			di.Bind(child, config{"test"})

			s := get[*service](t, child.Child())
			assert.Equal(t, &service{&repo{&db{config{"test"}}, "kept"}}, s)
			assert.Same(t, s, get[*service](t, child))
			assert.Equal(t, before, *bound)

			unrelated := c.Child()
			di.Bind(unrelated, 1)
			assert.Same(t, get[*service](t, unrelated), get[*service](t, c))
			assert.Same(t, bound, get[*service](t, c).repo)
			assert.Equal(t, "prod", bound.DB.cfg.dsn)
		})
	}
}

func TestShadowing(t *testing.T) {
	c := di.New()
	di.Provide(c, func() fixedClock { t.Error("a shadowed constructor was called"); return 1 })
	child := c.Child()
	di.Bind(child, fixedClock(2))
	assert.Equal(t, fixedClock(2), get[Clock](t, child))

	// Another type shadows nothing.
	di.Bind(child, &otherClock{})
	assert.ErrorContains(t, child.Check(&one[Clock]{}), "2 bindings fit")
}

func TestCopyHasItsOwnEmbedded(t *testing.T) {
	c := di.New()
	bound := &Middle{inner: &inner{}}
	di.Bind(c, bound)
	di.Bind(c, 1)
	get[*Middle](t, c)
	child := c.Child()
	di.Bind(child, 2)
	assert.Equal(t, &Middle{&inner{2}, 2}, get[*Middle](t, child))
	assert.Equal(t, &Middle{&inner{1}, 1}, bound)
}

func TestOnePointerBoundTwice(t *testing.T) {
	c := di.New()
	clock := &wiredClock{}
	di.Bind(c, clock)
	di.Bind[Clock](c, clock)
	di.Bind(c, 1)
	child := c.Child()
	di.Bind(child, 2)
	di.BindName(child, "x", clock)

	var byName one[Clock]
	require.NoError(t, child.Inject(&byName))
	assert.Equal(t, 2, byName.X.Year())
	assert.Same(t, byName.X, get[Clock](t, child))
	assert.Same(t, byName.X, get[*wiredClock](t, child))
	assert.Zero(t, clock.N)
	assert.Same(t, clock, get[Clock](t, c))
	assert.Equal(t, 1, clock.N)
}

func TestIsolated(t *testing.T) {
	shared := di.New()
	bound := layers(shared)
	di.Provide(shared, func(int) bool { return true })
	task := shared.Child(di.Isolated())
	di.Bind(task, config{"task"})
	di.Bind(task, 1)
	di.Provide(task, func(cfg config, s *service) string { return cfg.dsn + " " + s.repo.DB.cfg.dsn })

	for _, c := range []*di.Container{task, task.Child()} {
		assert.Equal(t, "task prod", get[string](t, c))
		assert.Same(t, bound, get[*repo](t, c))
		assert.ErrorContains(t, c.Check(&one[bool]{}), "is bound only in an isolated child")
	}
	test := task.Child()
	di.Bind(test, config{"test"})
	assert.Equal(t, "test prod", get[string](t, test))
}

func TestParentDoesNotRetainChild(t *testing.T) {
	c := di.New()
	layers(c)
	child := c.Child()
	di.Bind(child, 1)
	get[*service](t, child)
	di.Bind(child, config{"test"})
	get[*service](t, child)

	gone := weak.Make(child)
	runtime.GC()
	assert.Nil(t, gone.Value())
	runtime.KeepAlive(c)
}

// TestRandomGraphs holds chains of containers to a plain recursive evaluation.
// Value i is an array of i+1 strings, the first of which spells out how it was made.
func TestRandomGraphs(t *testing.T) {
	const values, levels = 7, 4
	typ := func(i int) reflect.Type { return reflect.ArrayOf(i+1, reflect.TypeFor[string]()) }
	for seed := range uint64(200) {
		rng := rand.New(rand.NewPCG(seed, 0))
		var (
			containers [levels]*di.Container
			isolated   [levels]bool
			needs      [levels]map[int][]int
			built      = map[string]int{}
		)
		for l := range levels {
			switch isolated[l] = rng.IntN(4) == 0; {
			case l == 0:
				containers[l] = di.New()
			case isolated[l]:
				containers[l] = containers[l-1].Child(di.Isolated())
			default:
				containers[l] = containers[l-1].Child()
			}
			needs[l] = map[int][]int{}
			for i := range values {
				if l > 0 && rng.IntN(4) > 0 {
					continue
				}
				needs[l][i] = rng.Perm(i)[:rng.IntN(min(i, 3)+1)]
				var in []reflect.Type
				for _, j := range needs[l][i] {
					in = append(in, typ(j))
				}
				di.Provide(containers[l], reflect.MakeFunc(reflect.FuncOf(in, []reflect.Type{typ(i)}, false), func(args []reflect.Value) []reflect.Value {
					var parts []string
					for _, arg := range args {
						parts = append(parts, arg.Index(0).String())
					}
					out := reflect.New(typ(i)).Elem()
					out.Index(0).SetString(fmt.Sprint(l, i, parts))
					built[out.Index(0).String()]++
					return []reflect.Value{out}
				}).Interface())
			}
		}
		var want func(view, i int) string
		want = func(view, i int) string {
			l := view
			for ; needs[l][i] == nil; l-- {
				if isolated[l] {
					view = l - 1
				}
			}
			var parts []string
			for _, j := range needs[l][i] {
				parts = append(parts, want(view, j))
			}
			return fmt.Sprint(l, i, parts)
		}
		for range 20 {
			l, i := rng.IntN(levels), rng.IntN(values)
			target := reflect.New(reflect.StructOf([]reflect.StructField{{Name: "X", Type: typ(i), Tag: `inject:""`}}))
			require.NoError(t, containers[l].Inject(target.Interface()))
			require.Equal(t, want(l, i), target.Elem().Field(0).Index(0).String(), "seed %d", seed)
		}
		for value, n := range built {
			require.Equal(t, 1, n, "seed %d built %s again", seed, value)
		}
	}
}

func TestConcurrentUse(t *testing.T) {
	for range 50 {
		var calls atomic.Int32
		c := di.New()
		layers(c)
		di.Bind(c, &ping{})
		di.Provide(c, func() *pong { runtime.Gosched(); return &pong{} })
		di.Provide(c, func() int { calls.Add(1); runtime.Gosched(); return 7 })
		di.ProvideEach(c, func(name string) string { calls.Add(1); return name })

		var wg sync.WaitGroup
		for i := range 8 {
			wg.Go(func() {
				var (
					a one[*ping]
					b one[*pong]
					s one[*service]
					n named[string]
				)
				targets := []any{&a, &b, &s, &n}
				targets[0], targets[i%4] = targets[i%4], targets[0]
				from, dsn := c, "prod"
				if i >= 4 {
					from, dsn = c.Child(), fmt.Sprint(i)
					di.Bind(from, config{dsn})
					defer func() { assert.NoError(t, from.Close()) }()
				}
				di.BindName(c, fmt.Sprint("extra", i), i)
				assert.NoError(t, from.Check(targets...))
				if assert.NoError(t, from.Inject(targets...)) {
					assert.Same(t, a.X, b.X.Ping)
					assert.Equal(t, 7, a.X.Pong.N)
					assert.Equal(t, dsn, s.X.repo.DB.cfg.dsn)
					assert.Equal(t, "a.b", n.X)
				}
			})
		}
		wg.Wait()
		assert.EqualValues(t, 2, calls.Load())
	}
}

func TestCloseRacesWithBuilding(t *testing.T) {
	for range 200 {
		var open atomic.Int32
		c := di.New()
		di.Provide(c, func() low {
			open.Add(1)
			runtime.Gosched()
			return &resource[bool]{onClose: func() error { open.Add(-1); return nil }}
		})
		var wg sync.WaitGroup
		for range 2 {
			wg.Go(func() { assert.NoError(t, c.Close()) })
			wg.Go(func() {
				if _, err := di.Get[low](c); err != nil {
					assert.ErrorContains(t, err, "closed")
				}
			})
		}
		wg.Wait()
		require.Zero(t, open.Load())
	}
}
