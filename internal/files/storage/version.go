package storage

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"slices"
	"sync"
	"time"

	"github.com/sluice/sluice/mapreduce"
)

const (
	sampleSize = 4 << 10
	samples    = 16 // of a file that is larger than they are together
	largeFile  = 8 << 20
	maxLogs    = 256 // of the files that are neither large nor live
	// settleTime lets an append finish: it sets the file's time before its size.
	settleTime = 100 * time.Millisecond
)

// Version tells a file from what may take its place while a job runs. The zero
// value is for files that nobody else can change, and is not checked.
type Version struct {
	Pinned bool
	Remote bool   // whether each open costs a round trip
	ID     uint64 // the inode or the like; 0 if the storage has none
	ETag   string // on a [Ranger], where it stands in for every other check
	// Sum is a checksum of samples of the file, which tells a file that has grown
	// from one that was written again. It is 0 if none was taken.
	Sum uint32
}

// appendOnly is the status of a file that cannot be written over in place.
type appendOnly interface{ GetFileId() uint64 }

func fileID(info fs.FileInfo) uint64 {
	if status, ok := info.Sys().(appendOnly); ok {
		return status.GetFileId()
	}
	return inode(info)
}

// etagOf gives the version of a file on a [Ranger].
func etagOf(info fs.FileInfo) string {
	if status, ok := info.Sys().(interface{ ETag() string }); ok {
		return status.ETag()
	}
	return ""
}

// Pin makes every later read of files give the bytes that were listed, or fail.
func Pin(ctx context.Context, store mapreduce.Storage, files []File) error {
	var large, small []*File
	for i := range files {
		f := &files[i]
		if f.Pinned = f.Size >= 0; f.ETag != "" {
			continue
		} else if f.Size > largeFile {
			large = append(large, f)
		} else if f.Size > 0 && !f.Remote {
			small = append(small, f)
		}
	}
	// A checksum costs as much as reading a small file, so only the likeliest logs
	// get one: the live and the newest. If another grows, the job fails.
	slices.SortFunc(small, func(a, b *File) int { return b.ModTime.Compare(a.ModTime) })
	chosen := large
	for i, f := range small {
		if i < maxLogs || f.live() {
			chosen = append(chosen, f)
		}
	}
	return InParallel(ctx, len(chosen), func(ctx context.Context, i int) error {
		if err := chosen[i].takeSum(ctx, store); !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
		return nil // it is left to Hadoop
	})
}

// takeSum sets Sum. A file that has changed since it was listed is described anew,
// or else its new bytes would pass for the listed ones.
func (f *File) takeSum(ctx context.Context, store mapreduce.Storage) (err error) {
	if f.Sum, err = f.sum(ctx, store); err != nil {
		return err
	}
	info, err := store.Stat(ctx, f.Path)
	if err == nil && info.Size() > f.Size {
		f.Size, f.ModTime = info.Size(), info.ModTime()
		f.Sum, err = f.sum(ctx, store)
	}
	return err
}

var sampleBuffers = sync.Pool{New: func() any { return new([samples * sampleSize]byte) }}

// sum checksums the listed bytes of a small file, and of a large one its start,
// its end and some places between.
func (f File) sum(ctx context.Context, store mapreduce.Storage) (sum uint32, _ error) {
	buf := sampleBuffers.Get().(*[samples * sampleSize]byte)
	defer sampleBuffers.Put(buf)
	count, size := int64(samples), int64(sampleSize)
	if f.Size <= count*size {
		count, size = 1, f.Size
	} else if f.Remote {
		count = 2
	}
	for i := range count {
		n, err := readAt(ctx, store, f.Path, buf[:size], (f.Size-size)*i/max(count-1, 1))
		if err != nil {
			return 0, err
		}
		sum = crc32.Update(sum, crc32.IEEETable, buf[:n])
	}
	return max(sum, 1), nil
}

// readAt fills p, unless the file ends first.
func readAt(ctx context.Context, store mapreduce.Storage, name string, p []byte, offset int64) (n int, _ error) {
	file, err := store.Open(ctx, name, offset)
	if err != nil {
		return 0, notEOF(err)
	}
	if n, err = fill(file, p); isEOF(err) {
		err = nil
	}
	return n, cmp.Or(notEOF(err), file.Close())
}

// fill is io.ReadFull that returns the reader's own error.
func fill(r io.Reader, p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		var more int
		more, err = r.Read(p[n:])
		n += more
	}
	return n, err
}

// isOpen reports whether file is the listed one, unchanged, where it can tell. That
// is quicker than to look for the file by its name.
func (f File) isOpen(file io.Reader) bool {
	open, ok := file.(interface{ Stat() (fs.FileInfo, error) })
	if !ok {
		return false
	}
	info, err := open.Stat()
	return err == nil && fileID(info) == f.ID && info.Size() == f.Size && info.ModTime().Equal(f.ModTime)
}

// check fails unless the file is as it was listed, or has only been added to.
func (f File) check(ctx context.Context, store mapreduce.Storage) (grown bool, _ error) {
	if !f.Pinned {
		return false, nil
	}
	info, err := store.Stat(ctx, f.Path)
	touched := func() bool { return !f.ModTime.IsZero() && !info.ModTime().Equal(f.ModTime) }
	if err == nil && info.Size() == f.Size && touched() {
		time.Sleep(settleTime)
		info, err = store.Stat(ctx, f.Path)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false, f.changed("was removed")
	case err != nil:
		return false, notEOF(err)
	case f.ID != 0 && fileID(info) != f.ID, f.ETag != "" && etagOf(info) != f.ETag:
		return false, f.changed("was replaced")
	case info.Size() < f.Size:
		return false, f.changed("shrank")
	case info.Size() == f.Size && touched():
		return false, f.changed("was written again")
	case info.Size() == f.Size && !f.ModTime.IsZero():
		return false, nil
	}
	if _, safe := info.Sys().(appendOnly); f.Sum == 0 && f.Size > 0 && !safe {
		return false, f.changed("changed")
	}
	if f.Sum != 0 {
		if sum, err := f.sum(ctx, store); err != nil || sum != f.Sum {
			return false, cmp.Or(err, f.changed("was written again"))
		}
	}
	return info.Size() > f.Size, nil
}

func (f File) changed(how string) error {
	return fmt.Errorf("%s %s while the job ran; run the job again", f.Shown(), how)
}

// restOfLine measures what a file that has grown lacked of its last line when it
// was listed. Binary data, which shows by a NUL, has no lines.
func (f File) restOfLine(ctx context.Context, store mapreduce.Storage) (int64, error) {
	buf := make([]byte, samples*sampleSize)
	size := min(f.Size, sampleSize)
	n, err := readAt(ctx, store, f.Path, buf[:size], f.Size-size)
	if err != nil || n == 0 || buf[n-1] == '\n' || buf[n-1] == '\r' || bytes.IndexByte(buf[:n], 0) >= 0 || Compressed(f.Path) {
		return 0, err
	}
	for rest := int64(0); ; rest += int64(n) {
		if n, err = readAt(ctx, store, f.Path, buf, f.Size+rest); n == 0 || err != nil {
			return 0, cmp.Or(err, f.changed(unfinished))
		}
		if i := bytes.IndexAny(buf[:n], "\r\n"); i >= 0 {
			return rest + int64(i) + 1, nil
		}
	}
}

const unfinished = "was listed with half a last line, and was still being written"
