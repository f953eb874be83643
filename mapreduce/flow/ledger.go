package flow

import (
	"bytes"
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

// Keys of a fingerprint. They are stored, so one that is reworded makes steps stale.
const (
	flowKey   = "the flow"
	sampleKey = "the sample"
	formKey   = "the form of the output"
	readerKey = "a step that reads it"
)

// entry records that a step, a named output or a round finished. Whenever one is
// missing or does not match, the step runs again, so no crash can make a stale
// result pass for a fresh one.
type entry struct {
	Version int `json:"version"`
	// ID is new each time that the step runs. Later steps depend on it.
	ID          string      `json:"id"`
	Fingerprint fingerprint `json:"basis"`
	// ChangedDuringRun says that Fingerprint had changed by the end, so the step may have read either.
	ChangedDuringRun bool `json:"unsteady,omitempty"`
	// Content is a hash of all that a job wrote, if a step with a version reads it.
	Content string `json:"content,omitempty"`
	// Output is a digest of the files that the step left.
	Output   string                      `json:"output"`
	Round    int                         `json:"round,omitempty"`
	Counters map[string]map[string]int64 `json:"counters"`
}

// fingerprint is everything that a result depends on: what, and a stamp of its state.
type fingerprint map[string]string

// change says how fp differs from old, or nothing if it does not.
func (fp fingerprint) change(old fingerprint) string {
	var changes []string
	for _, what := range slices.Sorted(maps.Keys(fp)) {
		if stamp, had := old[what]; !had {
			changes = append(changes, what+" is new")
		} else if stamp != fp[what] && what == formKey {
			changes = append(changes, fp.formChange(stamp))
		} else if stamp != fp[what] {
			changes = append(changes, what+" changed")
		}
	}
	for _, what := range slices.Sorted(maps.Keys(old)) {
		if _, has := fp[what]; !has {
			changes = append(changes, what+" is gone")
		}
	}
	const shown = 3
	if len(changes) > shown {
		changes = append(changes[:shown], fmt.Sprintf("and %d more", len(changes)-shown))
	}
	return strings.Join(changes, ", ")
}

// formChange says in the user's terms how the stamp of formKey differs from old.
func (fp fingerprint) formChange(old string) string {
	switch was, is := strings.HasSuffix(old, "true"), strings.HasSuffix(fp[formKey], "true"); {
	case is && !was:
		return readerKey + " is new"
	case was && !is:
		return readerKey + " is gone"
	}
	return "-reducers or -compress changed"
}

func (r *run) entryPath(name string) string { return storage.Join(r.ledger(), name+".json") }

// read returns the entry of that name, or says why there is none.
func (r *run) read(ctx context.Context, name string) (e entry, missing string, err error) {
	text, err := storage.ReadFile(ctx, r.fs, r.entryPath(name))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return e, "it has not run yet, or did not finish", nil
	case err == nil && (json.Unmarshal(text, &e) != nil || e.Version != ledgerVersion):
		return e, "its record is damaged or from a later version", nil
	}
	return e, "", err
}

// load returns the entry of that name if it still stands for dir, and else why not.
func (r *run) load(ctx context.Context, name string, dir func(entry) string, now fingerprint) (e entry, stale string, err error) {
	if e, stale, err = r.read(ctx, name); stale != "" || err != nil {
		return e, stale, err
	}
	if stale = now.change(e.Fingerprint); stale != "" {
		return e, stale, nil
	}
	if e.ChangedDuringRun {
		return e, "its input changed while it ran", nil
	}
	stale, err = r.outputChange(ctx, e, dir(e))
	return e, stale, err
}

// outputChange says so if dir is not as the run of e left it.
func (r *run) outputChange(ctx context.Context, e entry, dir string) (stale string, _ error) {
	output, err := r.digest(ctx, dir)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, storage.ErrUnfinished) || err == nil && output != e.Output {
		return "its output was changed or removed", nil
	}
	return "", err
}

// dropFormerSteps deals with the folders of steps that the flow no longer has, whose
// old results would otherwise pass for part of the new one.
func (r *run) dropFormerSteps(ctx context.Context) error {
	held, err := r.fs.List(ctx, r.Output)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, info := range held {
		name := info.Name()
		if storage.Hidden(name) || slices.ContainsFunc(r.nodes, func(n *node) bool {
			return slices.ContainsFunc(n.tables(), func(table string) bool { return strings.EqualFold(table, name) })
		}) {
			continue
		}
		dir := r.dir(name)
		if _, err := r.fs.Stat(ctx, dir); !info.IsDir() || errors.Is(err, fs.ErrNotExist) {
			continue
		}
		switch e, _, err := r.read(ctx, name); {
		case err != nil:
			return err
		case e.Fingerprint[flowKey] != r.Name: // the user's own, or another flow's
		case !r.Overwrite:
			return fmt.Errorf("%s is the result of a step that flow %s no longer has: move it away, or use -overwrite to remove it", dir, r.Name)
		case !r.DryRun:
			if err := cmp.Or(r.removeSuccess(), r.fs.RemoveAll(ctx, dir), r.fs.RemoveAll(ctx, storage.Beside(dir, storage.StaleSuffix))); err != nil {
				return err
			}
		}
	}
	return nil
}

// save records that dir holds the result of e.Fingerprint.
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
	text, _ := json.Marshal(e) // it holds only strings and integers
	if _, err := storage.WriteFile(ctx, r.fs, draft, bytes.NewReader(text)); err != nil {
		return e, err
	}
	if err := cmp.Or(r.fs.Sync(ctx, draft), r.fs.RemoveAll(ctx, path)); err != nil {
		return e, err
	}
	return e, cmp.Or(r.fs.Rename(ctx, draft, path), r.fs.Sync(ctx, r.ledger()))
}
