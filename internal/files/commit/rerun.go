package commit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/files/storage"
)

// ErrWouldDrop matches the refusal of a [Rerun].
var ErrWouldDrop = errors.New("use -overwrite to remove them, or name another output")

type rerunKey struct{ dir string }

// AsRerun makes an engine that is asked to overwrite dir, spelt just so, use the
// mode [Rerun] instead. No other output is affected.
func AsRerun(ctx context.Context, dir string) context.Context {
	return context.WithValue(ctx, rerunKey{dir}, true)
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
	const shown = 10
	if n := len(dropped); n > shown {
		dropped = append(dropped[:shown], fmt.Sprintf("and %d more", n-shown))
	}
	return fmt.Errorf("nothing was replaced, because this run does not write these folders again: %s; %w", strings.Join(dropped, ", "), ErrWouldDrop)
}

// dataFolders lists, sorted, the folders below root that have files which a job would read.
func (p place) dataFolders(ctx context.Context, root string) (found []string, _ error) {
	for todo := []string{""}; len(todo) > 0; todo = todo[1:] {
		infos, err := p.list(ctx, storage.Join(root, todo[0]))
		if err != nil {
			return nil, err
		}
		infos = slices.DeleteFunc(infos, func(info fs.FileInfo) bool { return storage.Hidden(info.Name()) })
		subfolders := folders(infos)
		if todo[0] != "" && len(subfolders) < len(infos) {
			found = append(found, todo[0])
		}
		for _, name := range subfolders {
			todo = append(todo, storage.Join(todo[0], name))
		}
	}
	slices.Sort(found)
	return found, nil
}
