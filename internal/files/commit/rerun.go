package commit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
)

// ErrWouldDrop matches the refusal of a [Rerun].
var ErrWouldDrop = errors.New("use -overwrite to remove them, or name another output")

type rerunKey struct{ dir string }

// AsRerun makes an engine that is asked to overwrite dir, spelt just so, use the
// mode [Rerun] instead. No other output is affected.
func AsRerun(ctx context.Context, dir string) context.Context {
	return context.WithValue(ctx, rerunKey{dir}, true)
}

type beforeKey struct{}

// BeforeCommit has each commit under ctx call before, just ahead of its first change.
func BeforeCommit(ctx context.Context, before func() error) context.Context {
	return context.WithValue(ctx, beforeKey{}, before)
}

// checkNothingDropped refuses a result that lacks a data folder of the output.
func (r run) checkNothingDropped(ctx context.Context) error {
	old, err := r.dataFolders(ctx, r.dir)
	if err != nil || len(old) == 0 {
		return err
	}
	staged, err := r.dataFolders(ctx, r.staged(""))
	if err != nil {
		return err
	}
	dropped := slices.DeleteFunc(old, func(rel string) bool { _, ok := slices.BinarySearch(staged, rel); return ok })
	if len(dropped) == 0 {
		return nil
	}
	return fmt.Errorf("nothing was replaced, because this run does not write these folders again: %s; %w", Some(dropped), ErrWouldDrop)
}

// dataFolders lists, sorted, the folders below root that have files which a job would read.
func (p place) dataFolders(ctx context.Context, root string) (found []string, _ error) {
	err := p.walk(ctx, root, func(rel string, entries []fs.FileInfo) []fs.FileInfo {
		entries = slices.DeleteFunc(entries, isHidden)
		if rel != "" && slices.ContainsFunc(entries, func(e fs.FileInfo) bool { return !e.IsDir() }) {
			found = append(found, rel)
		}
		return entries
	})
	slices.Sort(found)
	return found, err
}
