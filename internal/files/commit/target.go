package commit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/spec/record"
	"github.com/sluice/sluice/internal/wiring/param"
)

// Target is what a run replaces.
type Target struct {
	Dir string
	// Tables are the folders at the top of the result, if it has several outputs.
	Tables []string
	// Partition is the one folder that the run owns, in Dir or in each of its tables.
	Partition param.Partition
	// Shared says that the rest of Dir belongs to others, as it does with a Partition.
	Shared bool
	// NoShrink, unless nil, is asked before a result is replaced. If it gives an error,
	// a smaller result is refused with that.
	NoShrink func() error
	// Removed, unless nil, is told of the folders that a commit has removed and not written again.
	Removed func(folders []string)
}

// apart reports whether each table is replaced by itself, and Dir is not. The first
// then has the run's folder, the journal and the bad records.
func (t Target) apart() bool { return len(t.Tables) > 0 && (t.Shared || t.Partition != "") }

func (t Target) folder(table string) string { return storage.Join(t.Dir, table, string(t.Partition)) }

// Folders gives the folders that are replaced.
func (t Target) Folders() (folders []string) {
	if !t.apart() {
		return []string{t.folder("")}
	}
	for _, table := range t.Tables {
		folders = append(folders, t.folder(table))
	}
	return folders
}

// of gives the run as it bears on one table.
func (r run) of(ctx context.Context, table string) (_ run, err error) {
	if !r.layout.apart() {
		return r, fmt.Errorf("%s belongs to a commit of several tables: run the job that began it again", r.journalFile())
	}
	r.table = table
	r.dir, err = r.store.Abs(ctx, r.layout.folder(table))
	return r, err
}

// checkLayout refuses to put a partition among anything but its like.
func (p place) checkLayout(ctx context.Context) error {
	t := p.layout
	if t.Partition == "" {
		return nil
	}
	check := func(dir string, fits func(fs.FileInfo) bool) error {
		infos, err := p.list(ctx, dir)
		for _, info := range infos {
			if name := info.Name(); name == marker || !storage.Hidden(name) && !fits(info) {
				return fmt.Errorf("%s holds %s, so it is not an output of runs with -partition %s=…; name another folder", dir, name, t.Partition.Name())
			}
		}
		return err
	}
	if p.table != "" {
		if err := check(t.Dir, func(info fs.FileInfo) bool { return !isPartition(info) }); err != nil {
			return err
		}
	}
	return check(storage.Join(t.Dir, p.table), func(info fs.FileInfo) bool { return info.IsDir() && t.Partition.IsLevel(info.Name()) })
}

func isPartition(info fs.FileInfo) bool { return info.IsDir() && strings.Contains(info.Name(), "=") }

// arrange gives each table a folder in the result, and the first the bad records.
func (r run) arrange(ctx context.Context) error {
	tables := r.layout.Tables
	err := r.overlap(ctx, len(tables), func(ctx context.Context, i int) error { return r.store.MkdirAll(ctx, r.staged(tables[i])) })
	if err != nil || !r.layout.apart() {
		return err
	}
	from, to := r.staged(record.BadFolder), r.staged(storage.Join(r.layout.Tables[0], record.BadFolder))
	if some, err := r.exists(ctx, from); !some {
		return err
	} else if r.mover != nil {
		return r.mover.MoveInto(ctx, from, to)
	}
	return r.Rename(ctx, from, to)
}

// eachTable calls take with the steps of each table, the first last. Meanwhile each
// has a copy of the journal beside it, so that Sluice reads none of them.
func (r run) eachTable(ctx context.Context, steps []step, take func(run, []step) error) error {
	if len(steps) == 0 || steps[0].action != enter {
		return take(r, steps)
	}
	var tables []run
	own := map[string][]step{}
	for _, s := range steps {
		if s.action != enter {
			name := tables[len(tables)-1].table
			own[name] = append(own[name], s)
		} else if t, err := r.of(ctx, s.rel); err != nil {
			return err
		} else {
			tables = append(tables, t)
		}
	}
	for _, t := range tables[1:] {
		has, err := t.exists(ctx, t.journalFile())
		if !has && err == nil {
			if err = t.store.MkdirAll(ctx, t.parent()); err == nil {
				err = cmp.Or(t.writeJournal(ctx, steps), t.sync(ctx, t.parent()))
			}
		}
		if err != nil {
			return err
		}
	}
	for _, t := range slices.Backward(tables) {
		if err := take(t, own[t.table]); err != nil {
			return err
		}
	}
	for _, t := range tables[1:] {
		if err := t.removeJournal(ctx); err != nil {
			return err
		}
	}
	return nil
}

// checkNoJournal refuses a table that another job's commit has left unfinished.
func (p place) checkNoJournal(ctx context.Context) error {
	has, err := p.exists(ctx, p.journalFile())
	if has {
		return errors.New("a commit to it was cut short: run the job that began it again, or remove " + p.journalFile() + " to keep it as it is")
	}
	return err
}
