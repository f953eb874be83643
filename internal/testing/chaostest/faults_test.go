package chaostest

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"sync"

	"github.com/sluice/sluice/mapreduce"
)

type fault string

const (
	noFault     fault = "no fault"
	failure     fault = "one call fails"
	lostReply   fault = "one call takes effect, and fails"
	outage      fault = "several calls fail"
	kill        fault = "a kill"
	cancel      fault = "a cancelled context"
	inputChange fault = "an input changes"
)

var errInjected = errors.New("injected fault")

type renamingStorage interface {
	mapreduce.Storage
	Rename(ctx context.Context, from, to string) error
}

// process is the storage as one run sees it. It counts the calls of the storage and
// of the mapper, and meets its fault at call number at.
type process struct {
	store  renamingStorage
	fault  fault
	at     int
	act    func() // cancels, or changes the input
	mu     sync.Mutex
	calls  int
	exited bool // nothing that it does has any effect now
}

func (p *process) call(effect func() error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.exited {
		return errInjected
	}
	switch p.calls++; {
	case p.fault == outage && p.calls >= p.at && p.calls < p.at+5:
		return errInjected
	case p.calls != p.at:
	case p.fault == lostReply:
		return cmp.Or(effect(), errInjected)
	case p.fault == failure || p.fault == kill:
		p.exited = p.fault == kill
		return errInjected
	case p.act != nil:
		p.act()
	}
	return effect()
}

func (p *process) exit() (calls int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.exited = true
	return p.calls
}

func get[T any](p *process, effect func() (T, error)) (value T, err error) {
	if err = p.call(func() (err error) { value, err = effect(); return err }); errors.Is(err, errInjected) {
		return *new(T), err
	}
	return value, err
}

func (p *process) Abs(ctx context.Context, name string) (string, error) {
	return get(p, func() (string, error) { return p.store.Abs(ctx, name) })
}

func (p *process) Stat(ctx context.Context, name string) (fs.FileInfo, error) {
	return get(p, func() (fs.FileInfo, error) { return p.store.Stat(ctx, name) })
}

func (p *process) List(ctx context.Context, dir string) ([]fs.FileInfo, error) {
	return get(p, func() ([]fs.FileInfo, error) { return p.store.List(ctx, dir) })
}

func (p *process) Open(ctx context.Context, name string, offset int64) (io.ReadCloser, error) {
	return get(p, func() (io.ReadCloser, error) {
		r, err := p.store.Open(ctx, name, offset)
		return reader{p, r}, err
	})
}

func (p *process) Create(ctx context.Context, name string) (io.WriteCloser, error) {
	return get(p, func() (io.WriteCloser, error) {
		w, err := p.store.Create(ctx, name)
		return writer{p, w}, err
	})
}

func (p *process) MkdirAll(ctx context.Context, dir string) error {
	return p.call(func() error { return p.store.MkdirAll(ctx, dir) })
}

func (p *process) Rename(ctx context.Context, from, to string) error {
	return p.call(func() error { return p.store.Rename(ctx, from, to) })
}

func (p *process) RemoveAll(ctx context.Context, name string) error {
	return p.call(func() error { return p.store.RemoveAll(ctx, name) })
}

type reader struct {
	*process
	io.ReadCloser
}

// Read gives half of what is asked for, so that a fault can fall inside a file.
func (r reader) Read(b []byte) (int, error) {
	return get(r.process, func() (int, error) { return r.ReadCloser.Read(b[:(len(b)+1)/2]) })
}

type writer struct {
	*process
	file io.WriteCloser
}

func (w writer) Write(b []byte) (int, error) {
	return get(w.process, func() (int, error) { return w.file.Write(b) })
}

func (w writer) Close() error { return w.call(w.file.Close) }
