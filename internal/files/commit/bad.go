package commit

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/spec/record"
)

type badKey [sha256.Size]byte

// keyOf identifies a line of _bad by its file, place and text. The cause may be
// worded differently each time.
func keyOf(line []byte) badKey {
	if fields := bytes.SplitN(bytes.TrimSuffix(line, []byte{'\n'}), []byte{'\t'}, 5); len(fields) >= 4 {
		line = bytes.Join(slices.Delete(fields[:4], 2, 3), []byte{'\t'})
	}
	return sha256.Sum256(line)
}

// mergeBad leaves in the staged _bad only the records that the output lacks, under
// names that it lacks. A bad record belongs to no folder, so the old ones all stay.
func (r run) mergeBad(ctx context.Context) error {
	newDir, oldDir := r.staged(record.BadFolder), r.target(record.BadFolder)
	staged, err1 := r.entries(ctx, newDir)
	present, err2 := r.entries(ctx, oldDir)
	if err := cmp.Or(err1, err2); err != nil || len(staged) == 0 || len(present) == 0 {
		return err
	}
	known := map[badKey]int{}
	for name, info := range present {
		if info.IsDir() || storage.Hidden(name) {
			continue
		}
		if err := r.eachLine(ctx, storage.Join(oldDir, name), func(line []byte) { known[keyOf(line)]++ }); err != nil {
			return err
		}
	}
	all := storage.Join(r.root, "bad")
	if err := r.Rename(ctx, newDir, all); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(staged)) {
		if storage.Hidden(name) {
			continue // a checksum of Hadoop's, which would no longer hold
		}
		free := name
		for n := 2; present[free] != nil; n++ {
			free = fmt.Sprint(name, ".", n)
		}
		present[free] = staged[name]
		if err := r.copyUnknown(ctx, storage.Join(all, name), storage.Join(newDir, free), known); err != nil {
			return err
		}
	}
	return nil
}

// copyUnknown copies the lines that known does not count. It leaves no empty file.
func (p place) copyUnknown(ctx context.Context, from, to string, known map[badKey]int) error {
	file, err := p.store.Create(ctx, to)
	if err != nil {
		return err
	}
	w, none := bufio.NewWriter(file), true
	err = p.eachLine(ctx, from, func(line []byte) {
		if key := keyOf(line); known[key] > 0 {
			known[key]--
		} else {
			none = false
			_, _ = w.Write(line) // Flush reports the error
		}
	})
	if err := cmp.Or(err, w.Flush(), file.Close()); err != nil || !none {
		return err
	}
	return p.store.RemoveAll(ctx, to)
}

func (p place) eachLine(ctx context.Context, name string, do func(line []byte)) error {
	file, err := p.store.Open(ctx, name, 0)
	if err != nil {
		return err
	}
	for lines := bufio.NewReader(file); err == nil; {
		var line []byte
		if line, err = lines.ReadBytes('\n'); len(line) > 0 {
			do(line)
		}
	}
	if err == io.EOF {
		err = nil
	}
	return cmp.Or(err, file.Close())
}
