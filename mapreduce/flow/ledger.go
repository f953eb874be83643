package flow

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/files/storage"
)

const (
	ledgerDir     = "_flow"
	ledgerVersion = 1
)

// entry records that a step, or a round of one, finished. Whenever an entry is
// missing or does not match, the step runs again, so no crash can make a stale
// result pass for a fresh one.
type entry struct {
	Version int `json:"version"`
	// ID is new each time that the step runs. Later steps depend on it.
	ID    string `json:"id"`
	Basis basis  `json:"basis"`
	// Unsteady says that Basis had changed by the end, so the step may have read either.
	Unsteady bool `json:"unsteady,omitempty"`
	// Output is a digest of the files that the step left.
	Output   string                      `json:"output"`
	Round    int                         `json:"round,omitempty"`
	Counters map[string]map[string]int64 `json:"counters"`
}

// basis is everything that a result depends on: what, and a stamp of its state.
type basis map[string]string

// change says how b differs from old, or nothing if it does not.
func (b basis) change(old basis) string {
	var changes []string
	for _, what := range slices.Sorted(maps.Keys(b)) {
		if stamp, had := old[what]; !had {
			changes = append(changes, what+" is new")
		} else if stamp != b[what] {
			changes = append(changes, what+" changed")
		}
	}
	for _, what := range slices.Sorted(maps.Keys(old)) {
		if _, has := b[what]; !has {
			changes = append(changes, what+" is gone")
		}
	}
	const shown = 3
	if len(changes) > shown {
		changes = append(changes[:shown], fmt.Sprintf("and %d more", len(changes)-shown))
	}
	return strings.Join(changes, ", ")
}

func (r *run) entryPath(name string) string { return storage.Join(r.Output, ledgerDir, name+".json") }

// load returns the entry of that name if it still stands for dir, and else why not.
func (r *run) load(ctx context.Context, name string, dir func(entry) string, now basis) (e entry, stale string, err error) {
	text, err := storage.ReadFile(ctx, r.fs, r.entryPath(name))
	if errors.Is(err, fs.ErrNotExist) {
		return e, "it has no finished run", nil
	} else if err != nil {
		return e, "", err
	}
	if json.Unmarshal(text, &e) != nil || e.Version != ledgerVersion {
		return e, "its record is damaged or from a later version", nil
	}
	if stale = now.change(e.Basis); stale != "" {
		return e, stale, nil
	}
	if e.Unsteady {
		return e, "its input changed while it ran", nil
	}
	output, err := r.digest(ctx, dir(e))
	if errors.Is(err, fs.ErrNotExist) || err == nil && output != e.Output {
		return e, "its output was changed or removed", nil
	}
	return e, "", err
}

// save records that dir holds the result of e.Basis.
func (r *run) save(ctx context.Context, name, dir string, e entry) (_ entry, err error) {
	e.Version, e.ID = ledgerVersion, rand.Text()
	if e.Output, err = r.digest(ctx, dir); err != nil {
		return e, err
	}
	path := r.entryPath(name)
	draft := path + ".new"
	if err := r.fs.RemoveAll(ctx, draft); err != nil {
		return e, err
	}
	file, err := r.fs.Create(ctx, draft)
	if err != nil {
		return e, err
	}
	if err := cmp.Or(json.NewEncoder(file).Encode(e), file.Close()); err != nil {
		return e, err
	}
	if err := r.fs.RemoveAll(ctx, path); err != nil {
		return e, err
	}
	return e, r.fs.Rename(ctx, draft, path)
}
