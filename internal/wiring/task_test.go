package wiring_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/di"
	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/wiring"
)

type (
	plain    struct{ _ int }
	counting struct {
		Seen *spec.Counter `inject:""`
	}
	wired struct {
		Inner *counting `inject:""`
		Task  spec.Task `inject:""`
	}
)

// BenchmarkTask makes, uses and closes the container of one task.
func BenchmarkTask(b *testing.B) {
	bind := func(c *di.Container) { di.Bind(c, &counting{}) }
	for _, tt := range []struct {
		name   string
		wire   []func(*di.Container)
		worker func() []any
	}{
		{"plain", nil, func() []any { return []any{&plain{}} }},
		{"counting", nil, func() []any { return []any{&counting{}} }},
		{"wired", []func(*di.Container){bind}, func() []any { return []any{&wired{}} }},
	} {
		b.Run(tt.name, func(b *testing.B) {
			w, err := wiring.New(&wiring.Declaration{Name: "job", Wire: tt.wire}, []wiring.Worker{{Phase: spec.Map, Targets: tt.worker}}, wiring.Config{})
			require.NoError(b, err)
			counters := new(spec.Counters)
			run, err := w.Start(b.Context(), counters)
			require.NoError(b, err)
			b.ReportAllocs()
			for b.Loop() {
				c := run.Task(counters, spec.Task{Phase: spec.Map}, nil)
				if err := c.Inject(tt.worker()...); err != nil || run.EndTask(c) != nil {
					b.Fatal(err)
				}
			}
			require.NoError(b, run.Close())
		})
	}
}
