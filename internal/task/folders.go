package task

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"unicode"

	"github.com/sluice/sluice/internal/bins"
	"github.com/sluice/sluice/internal/codec"
)

// CheckFolder refuses a folder that would leave the output, or that a reader of
// the output would not see.
func CheckFolder(name string) error {
	var why string
	switch {
	case name == "":
		why = "it is empty"
	case !fs.ValidPath(name) || name == ".":
		why = `it must be a path below the output, in UTF-8, with no "..", "." or empty element`
	case strings.ContainsAny(name, `\:`) || strings.ContainsFunc(name, unicode.IsControl):
		why = "backslashes, colons and control characters are not portable: escape them, with url.QueryEscape for example"
	case strings.Contains("/"+name, "/_") || strings.Contains("/"+name, "/."):
		why = "readers skip folders whose names start with _ or ."
	default:
		return nil
	}
	return fmt.Errorf("OutputBy gave the folder %s: %s", excerpt(name), why)
}

// folders sorts a task's records into bins, and writes each as a file at the
// end, so that only one file is open however many folders there are.
type folders[K, V any] struct {
	*Ending[K, V]
	dest    Dest
	file    string
	encode  line[K, V]
	packer  *codec.Codec[Pair[K, V]] // for a format, whose writers are too large to keep one a folder
	bins    *bins.Bins
	index   map[string]int
	names   []string
	last    int
	pair    Pair[K, V]
	buf     []byte
	records int64
	err     error
}

func newFolders[K, V any](e *Ending[K, V], d Dest, file string, encode line[K, V]) *folders[K, V] {
	f := &folders[K, V]{Ending: e, dest: d, file: file, encode: encode, bins: bins.New(d.Memory, d.TempDir), index: map[string]int{}}
	if e.Format != nil {
		f.packer, _ = codec.New[Pair[K, V]](codec.Value)
	}
	return f
}

func (f *folders[K, V]) Emit() func(K, V) {
	return func(key K, value V) {
		if name := f.Folder(key, value); f.records == 0 || name != f.names[f.last] {
			f.last = f.find(name)
		}
		f.records++
		f.pair = Pair[K, V]{key, value}
		if f.packer != nil {
			// The extra byte gives even an empty record a size.
			f.buf = f.packer.Pack(f.buf[:0], &f.pair)
		} else {
			f.buf = f.encode(f.buf[:0], &f.pair)
		}
		f.buf = append(f.buf, '\n')
		f.must(f.bins.Add(f.last, f.buf))
	}
}

func (f *folders[K, V]) must(err error) {
	if err != nil {
		f.err = err
		panic(abort{err})
	}
}

func (f *folders[K, V]) find(name string) int {
	i, ok := f.index[name]
	if !ok {
		f.must(CheckFolder(name))
		i, name = len(f.names), strings.Clone(name)
		f.index[name], f.names = i, append(f.names, name)
	}
	return i
}

func (f *folders[K, V]) count() int64 { return f.records }
func (f *folders[K, V]) abandon()     { f.err = errors.New("the task failed") }

func (f *folders[K, V]) Close() (err error) {
	defer func() { err = cmp.Or(err, f.bins.Close()) }()
	for i := 0; i < len(f.names) && f.err == nil; i++ {
		var file io.WriteCloser
		if file, f.err = f.dest.Create(f.names[i] + "/" + f.file); f.err == nil {
			f.err = f.write(i, file)
		}
	}
	return f.err
}

func (f *folders[K, V]) write(bin int, file io.WriteCloser) error {
	if f.packer == nil {
		return cmp.Or(f.bins.Drain(bin, func(chunk []byte) error {
			_, err := file.Write(chunk)
			return err
		}), file.Close())
	}
	sink, err := newFormatSink(f.Format, file)
	if err != nil {
		return err
	}
	return cmp.Or(f.bins.Drain(bin, func(chunk []byte) (err error) {
		for len(chunk) > 0 && err == nil {
			chunk = f.packer.Unpack(chunk, &f.pair)[1:]
			err = sink.writer.Write(&f.pair)
		}
		return err
	}), sink.Close())
}
