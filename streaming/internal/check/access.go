package check

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/hadoop/contract"
)

// access tells a process how to reach the buckets that the job reads, by scheme, as
// submit tells a task. In a bare environment or another folder it would not find
// the user's profile, and might go to another server.
func (t *trial) access(ctx context.Context) (all map[string][]byte, err error) {
	all = map[string][]byte{}
	for _, files := range slices.AppendSeq(slices.Clone(t.Inputs), maps.Values(t.SideFiles)) {
		for _, file := range files {
			scheme := storage.Scheme(file.Path)
			if d, ok := t.Options.Storage[scheme].(contract.Delegable); ok && all[scheme] == nil {
				if all[scheme], err = d.Access(ctx); err != nil {
					return nil, err
				}
			}
		}
	}
	return all, nil
}

// withAccess is the other end of [trial.access].
func withAccess(store storage.Mux, all map[string][]byte) storage.Mux {
	store = maps.Clone(store)
	for scheme, access := range all {
		if d, ok := store[scheme].(contract.Delegable); ok {
			store[scheme] = d.WithAccess(func(context.Context) ([]byte, error) { return access, nil })
		}
	}
	return store
}

// errLost says that a storage of the program's own depends on what a scenario takes away. That is
// no fault: submit copies such files to the cluster.
var errLost = errors.New("cannot be read there")

// lost gives the scheme of a storage that lacks one of the request's files, if any.
func (r request) lost(ctx context.Context, store storage.Mux) string {
	files := slices.Concat(slices.Collect(maps.Values(r.Files))...)
	for _, s := range r.Splits {
		files = append(files, s.File)
	}
	for _, file := range files {
		if _, err := store.Stat(ctx, file.Path); err != nil && !storage.OnDisk(file.Path) {
			return storage.Scheme(file.Path)
		}
	}
	return ""
}
