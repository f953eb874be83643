package commit

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/mapreduce"
)

// uploading is the way to fill a folder on an Uploader. Its journal has a step for
// each file. The new files appear before the old ones go, so a result that cannot
// be finished at all has destroyed nothing.
type uploading struct{}

func (uploading) plan(ctx context.Context, r run, merge bool) (steps []step, _ error) {
	if merge {
		if err := r.mergeBad(ctx); err != nil {
			return nil, err
		}
	}
	staged := map[string][]fs.FileInfo{}
	err := r.walk(ctx, r.staged(""), func(rel string, entries []fs.FileInfo) []fs.FileInfo {
		staged[rel] = entries
		return entries
	})
	if err != nil {
		return nil, err
	}
	rels := slices.Sorted(maps.Keys(staged))
	present, err := r.listAll(ctx, r.dir, rels)
	if err != nil {
		return nil, err
	}
	known := newSurvey(r.store)
	for i, rel := range rels {
		known.lists[r.staged(rel)] = &answer[[]fs.FileInfo]{value: staged[rel]}
		known.lists[r.target(rel)] = &answer[[]fs.FileInfo]{value: present[i]}
		if len(staged[rel]) == 0 && rel != "" {
			steps = append(steps, step{mkdir, rel})
		}
		old, err := byName(r.target(rel), present[i])
		if err != nil {
			return nil, err
		}
		for _, entry := range staged[rel] {
			child := storage.Join(rel, entry.Name())
			if was, had := old[entry.Name()]; had && was.IsDir() != entry.IsDir() {
				steps = append(steps, step{makeWay, child})
			}
			if !entry.IsDir() && child != marker {
				steps = append(steps, step{put, child})
			}
		}
	}
	r.store = known
	byFolder, _, err := r.planFolder(ctx, "", merge)
	return append(steps, slices.DeleteFunc(byFolder, func(s step) bool { return s.action != remove })...), err
}

func (uploading) fill(ctx context.Context, r run, steps []step, unmark func() error) error {
	if err := unmark(); err != nil {
		return err
	}
	for _, stage := range []struct {
		action string
		take   func(ctx context.Context, rel string) error
	}{
		{makeWay, r.makeWay},
		{put, r.finishUpload},
		{remove, func(ctx context.Context, rel string) error { return r.store.RemoveAll(ctx, r.target(rel)) }},
		{mkdir, func(ctx context.Context, rel string) error { return r.store.MkdirAll(ctx, r.target(rel)) }},
	} {
		own := slices.DeleteFunc(slices.Clone(steps), func(s step) bool { return s.action != stage.action })
		err := storage.InParallel(ctx, len(own), func(ctx context.Context, i int) error {
			if stage.action != put { // a discarded upload stops a run that has stalled, but nothing stops a removal
				if err := r.stillHeld(ctx); err != nil {
					return err
				}
			}
			return stage.take(ctx, own[i].rel)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// makeWay removes a file where the result has a folder, or the other way round.
func (r run) makeWay(ctx context.Context, rel string) error {
	staged, err := r.store.Stat(ctx, r.staged(rel))
	if err != nil {
		return partGoneIfMissing(err)
	}
	present, err := r.store.Stat(ctx, r.target(rel))
	if err != nil || present.IsDir() == staged.IsDir() {
		return unlessMissing(err)
	}
	return r.store.RemoveAll(ctx, r.target(rel))
}

// finishUpload finishes the upload that a staged file stands for. Any other staged
// file is the data itself, and is uploaded now.
func (r run) finishUpload(ctx context.Context, rel string) error {
	file, err := r.store.Open(ctx, r.staged(rel), 0)
	if err != nil {
		return partGoneIfMissing(err)
	}
	ticket, err := r.ticketOf(ctx, bufio.NewReader(file), r.target(rel))
	if err := cmp.Or(err, file.Close()); err != nil {
		return err
	}
	return partGoneIfMissing(r.uploader.Finish(ctx, r.target(rel), ticket))
}

func (r run) ticketOf(ctx context.Context, staged *bufio.Reader, target string) (string, error) {
	header := ticketHeader(r.id)
	start, err := staged.Peek(len(header))
	if err != nil && err != io.EOF {
		return "", err
	}
	if string(start) == header {
		text, err := io.ReadAll(staged)
		return string(text[len(header):]), err
	}
	upload, err := r.uploader.Upload(ctx, target)
	if err != nil {
		return "", err
	}
	_, err = io.Copy(upload, staged)
	err = cmp.Or(err, upload.Close())
	return upload.Ticket(), err
}

func partGoneIfMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return errPartGone
	}
	return err
}

// beginUploads makes the run's folder only once the output is known to be the run's
// to replace, since whoever finds that folder discards the output's uploads.
func (o *Output) beginUploads(ctx context.Context, all mapreduce.Storage, inputs []string) error {
	var journals []string
	for _, t := range o.folders {
		journals = append(journals, t.journalFile())
	}
	folders, err := o.surveyed(ctx, journals, []string{o.beside(workSuffix)})
	if err == nil && !folders[0].isTidy(ctx) {
		if err := o.sweep(ctx); err != nil {
			return fmt.Errorf(earlierRun, err)
		}
		folders, err = o.surveyed(ctx, journals, nil)
	}
	if err != nil {
		return err
	}
	if err := each(folders, func(t run) error { return t.checkInputs(ctx, all, inputs) }); err != nil {
		return err
	}
	if err := o.inspectAll(ctx, folders, nil); err != nil {
		return err
	}
	return o.store.MkdirAll(ctx, o.replaced())
}

// endUploads clears what a run leaves. Once its lock is lost, the uploads may be
// another's, and so may be the job of finishing its journal.
func (o *Output) endUploads(ctx context.Context) {
	if o.stage != nil && o.held.check(ctx) == nil && o.discardUploads(ctx) == nil {
		_ = o.store.RemoveAll(ctx, o.root)
	}
}

// discardUploads drops what runs have uploaded to the folders and will never
// finish. A table that another job's commit still needs is left alone.
func (o *Output) discardUploads(ctx context.Context) error {
	if o.uploader == nil {
		return nil
	}
	return o.overlap(ctx, len(o.folders), func(ctx context.Context, i int) error {
		t := o.folders[i]
		if t.dir != o.dir {
			if has, err := t.exists(ctx, t.journalFile()); has || err != nil {
				return err
			}
		}
		// One who may not list uploads leaves them to the bucket's own rules.
		if err := o.uploader.Discard(ctx, t.dir); err != nil && !errors.Is(err, fs.ErrPermission) {
			return fmt.Errorf("discarding unfinished uploads: %w", err)
		}
		return nil
	})
}
