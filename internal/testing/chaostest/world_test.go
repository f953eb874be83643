package chaostest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/files/memfs"
	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/local"
)

// badKey marks a record that the mapper rejects.
const badKey = "bad"

// input is the records of each file.
type input map[string][]pair

func (in input) bad() (n int64) {
	for _, records := range in {
		for _, p := range records {
			if p.Key == badKey {
				n++
			}
		}
	}
	return n
}

// world is a program, its input and its output, in memory or on the disk.
type world struct {
	*testing.T
	*rand.Rand
	program
	store   renamingStorage
	root    string
	padding int // of each line, to make files of several splits
	in      input
	calls   int // that the last whole run made
}

func newWorld(t *testing.T, seed uint64) *world {
	r := rand.New(rand.NewPCG(seed, 0))
	w := &world{T: t, Rand: r, program: newProgram(r), store: new(memfs.FS), root: memfs.Root + "w", calls: 100}
	if oneIn(r, 20) {
		w.store, w.root = storage.Disk{}, t.TempDir()
	}
	if oneIn(r, 200) {
		w.padding = 1 << 16
	}
	t.Logf("%+v in %s", w.program, w.root)
	return w
}

func (w *world) output() string { return w.root + "/out" }

func (w *world) records() (records []pair) {
	first, most := w.IntN(3), 40
	if w.padding == 0 && oneIn(w.Rand, 100) {
		most = 2000
	}
	for range w.IntN(most) {
		p := pair{Key: fmt.Sprintf("d%d-%d", first+w.IntN(2), w.IntN(most/4)), Value: w.IntN(900) + 100}
		if w.Lenient && oneIn(w.Rand, 10) {
			p.Key = badKey
		}
		records = append(records, p)
	}
	return records
}

// writeInput replaces one file, as another job's commit would.
func (w *world) writeInput(name string, records []pair) error {
	var text []byte
	for _, p := range records {
		text = fmt.Appendf(text, "%s %d%s\n", p.Key, p.Value, strings.Repeat(" ", w.padding))
	}
	ctx, name := context.Background(), w.root+"/in/"+name
	if err := w.store.RemoveAll(ctx, name); err != nil {
		return err
	}
	file, err := storage.Create(ctx, w.store, name)
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	return cmp.Or(err, file.Close())
}

func (w *world) newInput() {
	require.NoError(w, w.store.RemoveAll(w.Context(), w.root+"/in"))
	// The first record has the mapper make a call, whatever the others are.
	w.in = input{"left/0": append([]pair{{Key: "d1-0", Value: 160}}, w.records()...), "right/0": w.records()}
	for i := range w.IntN(3) {
		w.in[fmt.Sprint(pick(w.Rand, "left/", "right/"), i+1, pick(w.Rand, "", "", "", ".gz"))] = w.records()
	}
	for name, records := range w.in {
		require.NoError(w, w.writeInput(name, records))
	}
}

// files gives every file below dir, hidden ones too.
func (w *world) files(dir string) map[string]string {
	files := map[string]string{}
	w.walk(dir, func(name string, info fs.FileInfo) {
		if !info.IsDir() {
			r, err := w.store.Open(w.Context(), name, 0)
			require.NoError(w, err)
			text, err := io.ReadAll(r)
			require.NoError(w, cmp.Or(err, r.Close()))
			files[name[len(dir)+1:]] = string(text)
		}
	})
	return files
}

func (w *world) walk(dir string, visit func(string, fs.FileInfo)) {
	infos, err := w.store.List(w.Context(), dir)
	if !errors.Is(err, fs.ErrNotExist) {
		require.NoError(w, err)
	}
	for _, info := range infos {
		if visit(dir+"/"+info.Name(), info); info.IsDir() {
			w.walk(dir+"/"+info.Name(), visit)
		}
	}
}

// freeLeases does what the death of their holder would: its pid is ours, so it
// seems to live on.
func (w *world) freeLeases() {
	w.walk(w.root, func(name string, _ fs.FileInfo) {
		if strings.HasSuffix(name, ".sluice-lease") {
			require.NoError(w, w.store.RemoveAll(w.Context(), name))
		}
	})
}

func (w *world) options(store mapreduce.Storage) mapreduce.Options {
	return mapreduce.Options{Storage: map[string]mapreduce.Storage{memfs.Scheme: store}, Logger: slog.New(slog.DiscardHandler)}
}

type lister struct {
	Task mapreduce.Task `inject:""`
}

func (l *lister) Map(p pair, emit func(string, mapreduce.None)) error {
	emit(fmt.Sprint(path.Dir(l.Task.File), " ", p.Key, " ", p.Value), mapreduce.None{})
	return nil
}

// read gives the result as the next job would see it, spelt as [program.want] does.
func (w *world) read() ([]string, error) {
	job, text := mapreduce.MapOnly("read", &lister{}), new(strings.Builder)
	if w.Format != "" {
		job.Input(formats[w.Format])
	}
	opts := w.options(w.store)
	opts.Input, opts.Stdout = []string{w.output() + w.result()}, text
	_, err := local.Engine{Workers: 1, Memory: 1 << 20}.Run(w.Context(), job, opts)
	return slices.Sorted(strings.FieldsFuncSeq(text.String(), func(r rune) bool { return r == '\n' })), err
}
