package commit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/files/storage"
)

// A journal is a header that names a run's folder and its process, and a line for each step:
//
//	sluice journal 1 run-5f0c2a91d3b7e648 HOLDER
//	put "dt=2027-01-03"
//	remove "dt=2027-01-04/part-00001"
//	end
//
// If tables are replaced apart, the steps of each follow a line such as: table "rejects".
const (
	journalHeader = "sluice journal 1 "
	journalEnd    = "\nend\n"
)

type journal struct {
	run    string
	holder string // encoded
	steps  []step
}

// step changes one file or folder of the output. It is safe to take twice.
type step struct {
	action string
	rel    string // the path below both the result and the output; "" is all of them
}

const (
	put    = "put"    // what is staged takes the place of anything in the output
	remove = "remove" // nothing does
	enter  = "table"  // the steps that follow belong to the table rel
	// On an Uploader put is for files alone, and there are also:
	makeWay = "clear"  // a file goes where a folder is staged, or a folder where a file is
	mkdir   = "folder" // an empty folder is made
)

func replacesAll(steps []step) bool { return len(steps) == 1 && steps[0].rel == "" }

func (j journal) String() string {
	lines := []string{journalHeader + j.run + " " + j.holder}
	for _, s := range j.steps {
		lines = append(lines, s.action+" "+strconv.Quote(s.rel))
	}
	return strings.Join(lines, "\n") + journalEnd
}

func parseJournal(text string) (j journal, ok bool) {
	text, begins := strings.CutPrefix(text, journalHeader)
	text, ends := strings.CutSuffix(text, journalEnd)
	lines := strings.Split(text, "\n")
	for _, line := range lines[1:] {
		action, quoted, _ := strings.Cut(line, " ")
		rel, err := strconv.Unquote(quoted)
		if err != nil || !slices.Contains([]string{put, remove, enter, makeWay, mkdir}, action) || !filepath.IsLocal(rel) && (step{action, rel} != step{put, ""}) {
			return j, false
		}
		j.steps = append(j.steps, step{action, rel})
	}
	j.run, j.holder, _ = strings.Cut(lines[0], " ")
	return j, begins && ends && j.run != "" && !strings.ContainsAny(j.run, `/\`)
}

func (p place) journalFile() string { return p.beside(storage.JournalSuffix) }

// journalName names a journal in the run's folder. A table's copy may be made again
// by each run that resumes.
func (p place) journalName() string {
	if p.table == "" {
		return "journal"
	}
	return "journal-" + newID()
}

// writeJournal commits the run to steps. The journal comes from the run's folder,
// so it appears whole, and not at all once that folder has been taken away.
func (r run) writeJournal(ctx context.Context, steps []step) error {
	text, draft := journal{r.id, newHolder().encode(), steps}.String(), storage.Join(r.root, r.journalName())
	if r.filler != nil {
		return r.writeJournalInPlace(ctx, text)
	}
	if err := r.write(ctx, draft, text); err != nil {
		return err
	}
	if err := r.sync(ctx, draft); err != nil {
		return err
	}
	// Writing makes missing folders, so the check must follow it.
	if _, err := r.store.Stat(ctx, r.replaced()); err != nil {
		return err
	}
	return r.Rename(ctx, draft, r.journalFile())
}

// readJournal gives the zero journal if there is none.
func (p place) readJournal(ctx context.Context) (journal, error) {
	text, err := storage.ReadFile(ctx, p.store, p.journalFile())
	if err != nil {
		return journal{}, unlessMissing(err)
	}
	j, ok := parseJournal(string(text))
	if !ok {
		return j, fmt.Errorf("the journal %s is damaged, or from a later release of Sluice", p.journalFile())
	}
	return j, nil
}

var errPartGone = errors.New("part of its result has been removed since")

// resume finishes the commit of one of the runs, if it left a journal.
func (p place) resume(ctx context.Context, runs map[string]run) error {
	j, err := p.readJournal(ctx)
	if err != nil || j.run == "" {
		return err
	}
	err = errPartGone
	if r, ok := runs[j.run]; ok {
		err = r.finishAgain(ctx, j.steps)
	} else if p.mover != nil {
		if err = j.checkAbandoned(); err == nil {
			err = p.run(j.run).finishAgain(ctx, j.steps)
		}
		if err == nil {
			_ = p.store.RemoveAll(ctx, p.moverRoot(j.run)) // it is in nobody's way
		}
	} else if p.uploader != nil {
		if byHadoop, err := p.exists(ctx, p.moverRoot(j.run)); byHadoop || err != nil {
			return cmp.Or(err, errors.New("a commit through Hadoop is under way, or was cut short: wait for that submit, or run it again in the same way"))
		}
	}
	if !errors.Is(err, errPartGone) {
		return err
	}
	if rest, err := p.list(ctx, p.dir); err != nil {
		return err
	} else if len(rest) > 0 {
		return fmt.Errorf("a commit was cut short, and %w, so the output may be a mix of two results: remove it, or remove %s to keep it as it is", errPartGone, p.journalFile())
	}
	// The user has removed the output.
	return cmp.Or(p.store.RemoveAll(ctx, p.journalFile()), p.store.RemoveAll(ctx, p.run(j.run).root))
}

// finish takes the steps that are left, and then removes the journal.
func (r run) finish(ctx context.Context, steps []step) error {
	if err := r.sync(ctx, r.parent(), r.root); err != nil {
		return err
	}
	if err := r.eachTable(ctx, steps, func(t run, steps []step) error { return t.takeAll(ctx, steps) }); err != nil {
		return err
	}
	return r.removeJournal(ctx)
}

func (r run) finishAgain(ctx context.Context, steps []step) error {
	r.resumed = true
	return r.finish(ctx, steps)
}

// takeAll changes one folder. Each stage is durable before the next begins, so
// _SUCCESS never stands over a mix.
func (r run) takeAll(ctx context.Context, steps []step) error {
	if r.filler != nil {
		return r.takeInPlace(ctx, steps)
	}
	pending, err := r.exists(ctx, r.staged(marker))
	if err != nil {
		return err
	}
	stages := [][]step{steps}
	if !replacesAll(steps) {
		stages = [][]step{{{remove, marker}}, steps, {{put, marker}}}
	}
	for i, stage := range stages {
		if !pending && i < len(stages)-1 {
			continue // the marker comes last
		}
		changed := map[string]bool{r.replaced(): true}
		for n, s := range stage {
			if err := r.take(ctx, s, storage.Join(r.replaced(), fmt.Sprint(i, "-", n, strings.TrimSuffix("+"+r.table, "+")))); err != nil {
				return err
			}
			from, _ := storage.Parent(r.staged(s.rel))
			to, _ := storage.Parent(r.target(s.rel))
			changed[from], changed[to] = true, true
		}
		if err := r.sync(ctx, slices.Collect(maps.Keys(changed))...); unlessMissing(err) != nil {
			return err
		}
	}
	return nil
}

func (r run) removeJournal(ctx context.Context) error {
	if r.filler != nil {
		if err := r.stillHeld(ctx); err != nil { // the journal may be another run's by now
			return err
		}
		return r.store.RemoveAll(ctx, r.journalFile())
	}
	if err := r.Rename(ctx, r.journalFile(), storage.Join(r.replaced(), r.journalName())); err != nil {
		return err
	}
	return r.sync(ctx, r.parent())
}

// take takes a step, unless it has been taken. What it displaces goes to aside.
func (r run) take(ctx context.Context, s step, aside string) error {
	staged, target := r.staged(s.rel), r.target(s.rel)
	if s.action == remove {
		return unlessMissing(r.setAside(ctx, target, aside))
	}
	if pending, err := r.exists(ctx, staged); err != nil {
		return err
	} else if !pending {
		if _, err = r.store.Stat(ctx, target); errors.Is(err, fs.ErrNotExist) {
			return errPartGone
		}
		return err
	}
	if s.rel == "" { // days may have passed since the output was inspected
		if _, err := r.inspect(ctx, Overwrite); err != nil {
			return err
		}
	}
	if err := r.setAside(ctx, target, aside); unlessMissing(err) != nil {
		return err
	}
	err := r.Rename(ctx, staged, target)
	if errors.Is(err, fs.ErrNotExist) {
		return errPartGone
	}
	return err
}

func (r run) setAside(ctx context.Context, target, aside string) error {
	err := r.Rename(ctx, target, aside)
	if !errors.Is(err, fs.ErrExist) {
		return err
	}
	// It was set aside before. A script may have made an empty folder there since.
	if info, err := r.store.Stat(ctx, target); err != nil || info.IsDir() && r.removeEmpty(ctx, target) == nil {
		return err
	}
	return fmt.Errorf("%s was made while a commit was unfinished, and is in its way: move it", target)
}
