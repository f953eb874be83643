package chaostest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/flow"
	"github.com/sluice/sluice/mapreduce/format"
	"github.com/sluice/sluice/mapreduce/local"
)

// splitter emits each line, and writes it to two more tables unless it is "clean".
type splitter struct {
	Rejects, Notes mapreduce.Out[string] `inject:""`
}

func (s *splitter) Map(line string, emit func(string, mapreduce.None)) error {
	if emit(line, mapreduce.None{}); line != "clean" {
		s.Rejects(line)
		s.Notes(line)
	}
	return nil
}

// runDay runs a job of three tables, or a flow that adds a fourth.
func (w *world) runDay(ctx context.Context, p *process, day string) (err error) {
	rejects := mapreduce.To("rejects", format.JSONLines[string]())
	notes := mapreduce.To("notes", format.JSONLines[string]()).By(func(line string) string { return "of=" + line })
	job, engine := mapreduce.MapOnly("first", &splitter{}).Also(rejects, notes), local.Engine{Workers: w.Workers, Memory: 1 << 20}
	p.store = w.store
	opts := w.options(p)
	opts.Input, opts.Output, opts.Partition = []string{w.root + "/in"}, w.output(), day
	if f := flow.New("chaos"); w.Flow {
		flow.Job(f, mapreduce.MapOnly("last", mapreduce.MapFunc(func(line string, emit func(string, mapreduce.None)) error {
			emit(line, mapreduce.None{})
			return nil
		})), flow.Out(flow.Job(f, job), rejects))
		_, err = f.Run(ctx, engine, flow.Options{Options: opts})
	} else {
		_, err = engine.Run(ctx, job, opts)
	}
	if calls := p.exit(); err == nil {
		w.calls = max(w.calls, calls)
	}
	w.freeLeases()
	return err
}

func (w *world) writeDay(day, text string) {
	name := w.root + "/in/" + day + "/lines"
	require.NoError(w, w.store.RemoveAll(w.Context(), name))
	_, err := storage.WriteFile(w.Context(), w.store, name, strings.NewReader(text))
	require.NoError(w, err)
}

// versions gives, for each of the day's tables that Sluice will read, the input that it was made of.
func (w *world) versions(day string) (versions []string, refused int) {
	tables := []string{"first", "rejects", "notes", "last"}
	if !w.Flow {
		tables = tables[:3]
	}
	for _, table := range tables {
		files, err := storage.List(w.Context(), w.store, []string{w.output() + "/" + table + "/" + day})
		switch {
		case errors.Is(err, storage.ErrUnfinished):
			refused++
			continue
		case errors.Is(err, fs.ErrNotExist):
			versions = append(versions, "none")
			continue
		}
		require.NoError(w, err)
		text := ""
		for _, f := range files {
			data, err := storage.ReadFile(w.Context(), w.store, f.Path)
			require.NoError(w, err)
			text += strings.Trim(string(data), "\"\n")
		}
		if text == "" && table != "first" {
			text = "clean"
		}
		versions = append(versions, text)
	}
	return slices.Compact(versions), refused
}

func TestADayIsOldOrNewInAllOfItsTables(t *testing.T) {
	const day, other = "dt=2", "dt=1"
	for seed := *first; seed < *first+*seeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			w, whole := newWorld(t, seed), func() *process { return &process{fault: noFault} }
			w.writeDay(other, "other")
			require.NoError(t, w.runDay(t.Context(), whole(), other))
			ofOther := func() map[string]string {
				files := w.files(w.output())
				maps.DeleteFunc(files, func(name, _ string) bool { return !strings.Contains(name, other) })
				return files
			}
			kept, allowed := ofOther(), []string{"none"}
			if !oneIn(w.Rand, 4) {
				w.writeDay(day, "old")
				require.NoError(t, w.runDay(t.Context(), whole(), day))
				allowed[0] = "old"
			}
			for i := range 1 + w.IntN(2) {
				allowed = append(allowed, pick(w.Rand, "clean", fmt.Sprint("new", i)))
				w.writeDay(day, allowed[i+1])
				p := &process{fault: pick(w.Rand, failure, lostReply, outage, kill, kill, kill), at: 1 + w.IntN(w.calls)}
				err := w.runDay(t.Context(), p, day)
				got, refused := w.versions(day)
				t.Logf("%s at call %d of %d left %q and %d refused: %v", p.fault, p.at, p.calls, got, refused, err)
				require.LessOrEqual(t, len(got), 1, "a mix")
				require.Subset(t, allowed, got)
				if err == nil {
					require.Equal(t, allowed[i+1:], got)
					require.Zero(t, refused)
				}
			}
			require.NoError(t, w.runDay(t.Context(), whole(), day))
			got, refused := w.versions(day)
			require.Equal(t, allowed[len(allowed)-1:], got)
			require.Zero(t, refused)
			require.Equal(t, kept, ofOther())
		})
	}
}
