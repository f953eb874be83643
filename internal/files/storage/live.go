package storage

import (
	"cmp"
	"context"
	"hash/crc32"
	"io"
	"path"
	"strings"
	"time"

	"github.com/sluice/sluice/mapreduce"
)

// liveTime is how long after its last change a file is taken to be still in use.
const liveTime = 10 * time.Minute

// live reports whether f is a local file that something may still be writing, as
// nothing does to a job's part file.
func (f File) live() bool {
	return f.Size > 0 && !f.Remote && f.ETag == "" && time.Since(f.ModTime) < liveTime && !strings.HasPrefix(path.Base(f.Path), "part-")
}

// Watched is a piece of a live file, with a checksum of all its bytes. The samples of
// [Version.Sum] can miss an edit in place, which then passes for growth.
type Watched struct {
	file  File
	start int64
	sum   uint32
}

// watchedPiece lets all cores work on one file.
const watchedPiece = 32 << 20

// Watch checksums the live files that are too large for their samples to cover.
func Watch(ctx context.Context, store mapreduce.Storage, files []File) (watched []Watched, _ error) {
	for _, f := range files {
		if !f.live() || f.Size <= samples*sampleSize {
			continue
		}
		for start := int64(0); start < f.Size; start += watchedPiece {
			watched = append(watched, Watched{file: f, start: start})
		}
	}
	return watched, InParallel(ctx, len(watched), func(ctx context.Context, i int) (err error) {
		watched[i].sum, err = watched[i].checksum(ctx, store)
		return err
	})
}

// CheckWatched fails if a file that has grown has also changed in its listed bytes.
// Reading finds every other change.
func CheckWatched(ctx context.Context, store mapreduce.Storage, watched []Watched) error {
	return InParallel(ctx, len(watched), func(ctx context.Context, i int) error {
		f := watched[i].file
		if info, err := store.Stat(ctx, f.Path); err == nil && fileID(info) == f.ID && info.Size() > f.Size {
			if sum, err := watched[i].checksum(ctx, store); err != nil || sum != watched[i].sum {
				return cmp.Or(err, f.changed("was written again"))
			}
		}
		return nil
	})
}

func (w Watched) checksum(ctx context.Context, store mapreduce.Storage) (sum uint32, _ error) {
	file, err := store.Open(ctx, w.file.Path, w.start)
	if err != nil {
		return 0, err
	}
	buf := sampleBuffers.Get().(*[samples * sampleSize]byte)
	defer sampleBuffers.Put(buf)
	for listed := io.LimitReader(file, min(watchedPiece, w.file.Size-w.start)); err == nil; {
		var n int
		n, err = listed.Read(buf[:])
		sum, err = crc32.Update(sum, crc32.IEEETable, buf[:n]), cmp.Or(err, ctx.Err())
	}
	if isEOF(err) {
		err = nil
	}
	return sum, cmp.Or(err, file.Close())
}
