package shuffle_test

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/codec"
	"github.com/sluice/sluice/internal/shuffle"
)

var errBroken = errors.New("broken")

func panicOf(f func()) (v any) {
	defer func() { v = recover() }()
	f()
	return nil
}

func brokenCombine(a, b int) int {
	if b == 7 {
		panic(errBroken)
	}
	return a + b
}

func TestCollectorFails(t *testing.T) {
	type cfg = shuffle.Config[string, int]
	partitioner := func(f func([]byte) int) func(*cfg) {
		return func(c *cfg) { c.Partitions, c.Partitioner = 2, func() func([]byte) int { return f } }
	}
	for name, tc := range map[string]struct {
		change   func(*cfg)
		canceled bool
		is       error
		says     []string
	}{
		"no folder": {
			change: func(c *cfg) { c.TempDir = filepath.Join(c.TempDir, "gone") },
			is:     fs.ErrNotExist, says: []string{"spilling to disk", "gone"},
		},
		"canceled": {change: func(*cfg) {}, canceled: true, is: errBroken},
		"Combine panics": {
			change: func(c *cfg) { c.Combine = brokenCombine },
			is:     errBroken, says: []string{`Combine panicked on key "h"`, "brokenCombine"},
		},
		"partitioner panics": {
			change: partitioner(func(key []byte) int { return 1 / int(key[0]-'c') }),
			says:   []string{`partitioner panicked on key "c"`, "divide by zero", "failure_test.go"},
		},
		"no such partition": {change: partitioner(func([]byte) int { return 2 }), says: []string{"no partition 2 among 2"}},
	} {
		for _, records := range []int{40, 5000} {
			t.Run(name, func(t *testing.T) {
				ctx, cancel := context.WithCancelCause(t.Context())
				defer cancel(nil)
				cfg := config[string, int](t, false, nil)
				cfg.Memory = 100
				if tc.change(&cfg); tc.canceled {
					cancel(errBroken)
				}
				s := shuffle.New(ctx, cfg)
				c := s.Collector()
				emit := c.Emit()
				produce := func() {
					for i := range records {
						emit(string(rune('a'+i%10)), i%10)
					}
				}
				v := panicOf(produce)
				err := c.Close()
				require.Error(t, err)
				if records > 100 {
					assert.Equal(t, &shuffle.Error{Err: err}, v)
					assert.Equal(t, v, panicOf(produce), "it stays failed")
				}
				if tc.is != nil {
					require.ErrorIs(t, err, tc.is)
				}
				for _, words := range tc.says {
					require.ErrorContains(t, err, words)
				}
				assert.NoError(t, s.Close())
			})
		}
	}
}

// picky cannot marshal 13.
type picky struct{ n byte }

func (p picky) MarshalBinary() ([]byte, error) {
	if p.n == 13 {
		return nil, errBroken
	}
	return []byte{p.n}, nil
}

func (p *picky) UnmarshalBinary(b []byte) error { p.n = b[0]; return nil }

func TestUnpackableRecordLeavesNoTrace(t *testing.T) {
	var want []picky
	g := collect(t, config[string, picky](t, false, nil), func(emit func(string, picky)) {
		for i := range 500 {
			if p := (picky{byte(i % 20)}); p.n == 13 {
				assert.IsType(t, &codec.Error{}, panicOf(func() { emit("a key that is never seen", p) }))
			} else {
				emit("k", p)
				want = append(want, p)
			}
		}
	}).Groups(0)
	var key string
	require.True(t, g.Next(&key))
	assert.Equal(t, want, slices.Collect(g.Values))
	assert.False(t, g.Next(&key))
}

func TestUnpackableCombination(t *testing.T) {
	s := shuffle.New(t.Context(), config[int](t, false, func(a, b picky) picky { return picky{a.n + b.n} }))
	c := s.Collector()
	c.Emit()(1, picky{6})
	c.Emit()(1, picky{7})
	require.ErrorIs(t, c.Close(), errBroken)
	assert.NoError(t, s.Close())
}

func TestCombinerStaysFailedAfterPanic(t *testing.T) {
	f := shuffle.NewCombiner(config[int](t, false, add), func(*int, *int) { panic("no room") })
	f.Emit()(1, 1)
	assert.PanicsWithValue(t, "no room", func() { _ = f.Close() })
	assert.ErrorContains(t, f.Close(), "records were lost")
}

func TestGroupsEndEarly(t *testing.T) {
	for _, workers := range []int{1, 4} {
		for _, how := range []string{"canceled", "closed", "abandoned"} {
			ctx, cancel := context.WithCancelCause(t.Context())
			cfg := config[int, int](t, true, nil)
			cfg.Memory, cfg.Workers = 256<<10, workers
			s := shuffle.New(ctx, cfg)
			c := s.Collector()
			for i, emit := 0, c.Emit(); i < 50_000; i++ {
				emit(i%2, i)
			}
			require.NoError(t, c.Close())
			assert.Positive(t, s.Spilled())
			g := s.Groups(0)
			require.True(t, g.Next(new(int)))
			switch how {
			case "canceled":
				cancel(errBroken)
				assert.Less(t, len(slices.Collect(g.Values)), 25_000)
				require.ErrorIs(t, g.Err(), errBroken)
			case "closed":
				g.Close()
			}
			require.NoError(t, s.Close())
			assert.Empty(t, slices.Collect(g.Values))
			assert.False(t, g.Next(new(int)))
			g.Close()
			cancel(nil)
		}
	}
}
