package output

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"unicode"

	"github.com/sluice/sluice/internal/codec"
	"github.com/sluice/sluice/internal/jobdef/wire"
	"github.com/sluice/sluice/internal/shuffle/bins"
	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/spec/record"
	"github.com/sluice/sluice/internal/task"
	"github.com/sluice/sluice/internal/task/guard"
)

// checkFolder refuses a folder that would leave the output, or that a reader of
// the output would not see.
func checkFolder(name string) error {
	var why string
	switch {
	case name == "":
		why = "it is empty"
	case !fs.ValidPath(name) || name == ".":
		why = `it must be a path below the output, in UTF-8, with no "..", "." or empty element`
	case strings.ContainsAny(name, `\:`) || strings.ContainsFunc(name, unicode.IsControl):
		why = "backslashes, colons and control characters are not portable: escape them as Hive does, such as %3A for a colon"
	case strings.Contains("/"+name, "/_") || strings.Contains("/"+name, "/."):
		why = "readers skip folders whose names start with _ or ."
	default:
		return nil
	}
	return fmt.Errorf("OutputBy gave the folder %s: %s", task.Excerpt(name), why)
}

// worthOpening is how many bytes make it cheaper to open a folder's file again
// than to hold them.
const worthOpening = 32 << 10

// folders writes a task's records to the file of their folder, with only one
// file open at a time. What cannot be written yet waits in bins.
type folders[K, V any] struct {
	*Ending[K, V]
	dest   Dest
	file   string
	encode line[K, V]
	packer *codec.Codec[spec.Pair[K, V]] // for a format, whose writers are too large to keep one a folder
	bins   *bins.Bins
	index  map[string]*folder
	all    []*folder

	current *folder
	buf     []byte // the latest records, which are all for current
	out     wire.Buffer
	pair    spec.Pair[K, V]
	records int64
	err     error
}

type folder struct {
	name      string
	bin, held int
	created   bool
}

func newFolders[K, V any](e *Ending[K, V], d Dest, file string, encode line[K, V]) *folders[K, V] {
	f := &folders[K, V]{Ending: e, dest: d, file: file, encode: encode, bins: bins.New(d.Memory, d.TempDir), index: map[string]*folder{}}
	if e.Format != nil {
		f.packer, _ = codec.New[spec.Pair[K, V]](codec.Value)
		f.encode, f.dest.Reopen = f.packer.Pack, nil
	}
	return f
}

//go:noinline
func (f *folders[K, V]) Emit() func(K, V) {
	return func(key K, value V) {
		if name := f.Folder(key, value); f.current == nil || name != f.current.name {
			f.must(record.Blameless(f.putAway()))
			f.current = f.find(name)
		} else if len(f.buf) >= wire.FlushSize {
			f.must(record.Blameless(f.putAway()))
		}
		f.pair = spec.Pair[K, V]{Key: key, Value: value}
		// The line ending also gives an empty packed record a size.
		f.buf = append(f.encode(f.buf, &f.pair), '\n')
		f.records++
	}
}

func (f *folders[K, V]) must(err error) {
	if err != nil {
		f.err = err
		panic(guard.Abort(err))
	}
}

func (f *folders[K, V]) find(name string) *folder {
	found := f.index[name]
	if found == nil {
		f.must(checkFolder(name))
		found = &folder{name: strings.Clone(name), bin: len(f.all)}
		f.index[found.name], f.all = found, append(f.all, found)
	}
	return found
}

// putAway empties f.buf.
func (f *folders[K, V]) putAway() error {
	to, latest := f.current, f.buf
	if f.buf = f.buf[:0]; len(latest) == 0 {
		return nil
	}
	if to.held += len(latest); f.dest.Reopen != nil && to.held >= worthOpening {
		return f.write(to, latest)
	}
	return f.bins.Add(to.bin, latest)
}

func (f *folders[K, V]) count() int64 { return f.records }
func (f *folders[K, V]) abandon()     { f.err = errors.New("the task failed") }

func (f *folders[K, V]) Close() (err error) {
	defer func() { err = cmp.Or(err, f.bins.Close()) }()
	if f.err == nil {
		f.err = f.putAway()
	}
	for _, to := range f.all {
		if f.err == nil && to.held > 0 {
			f.err = f.write(to, nil)
		}
	}
	return f.err
}

// write adds to a folder's file what its bin holds, and then latest.
func (f *folders[K, V]) write(to *folder, latest []byte) error {
	open := f.dest.Create
	if to.created {
		open = f.dest.Reopen
	}
	file, err := open(to.name + "/" + f.file)
	if err != nil {
		return err
	}
	if to.created, to.held = true, 0; f.packer != nil {
		return f.format(to, file)
	}
	f.out.W = file
	err = f.bins.Drain(to.bin, func(chunk []byte) error {
		if f.out.Bytes = append(f.out.Bytes, chunk...); len(f.out.Bytes) < wire.FlushSize {
			return nil
		}
		return f.out.Flush()
	})
	if err = cmp.Or(err, f.out.Flush()); err == nil && len(latest) > 0 {
		_, err = file.Write(latest)
	}
	return cmp.Or(err, file.Close())
}

func (f *folders[K, V]) format(to *folder, file io.WriteCloser) error {
	sink, err := newFormatSink(f.Format, file)
	if err != nil {
		return err
	}
	return cmp.Or(f.bins.Drain(to.bin, func(chunk []byte) (err error) {
		for len(chunk) > 0 && err == nil {
			chunk = f.packer.Unpack(chunk, &f.pair)[1:]
			err = sink.writer.Write(&f.pair)
		}
		return err
	}), sink.Close())
}
