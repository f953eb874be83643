package commit

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/mapreduce"
)

// ErrLocked matches the refusal of an output that another run holds.
var ErrLocked = errors.New("another run holds it")

var errLost = errors.New("this run lost its lock, so its result is not published: it stalled for too long, or the lock was removed")

// Lock reserves dir, which need not exist, for the caller; [Begin] takes the same
// lock. It does not wait: its error says who holds dir. A dead holder's lock is
// free at once on a disk or on the same host, and otherwise after two minutes.
func Lock(ctx context.Context, store mapreduce.Storage, dir string) (unlock func(), err error) {
	p, err := locate(ctx, store, dir)
	if err != nil {
		return nil, err
	}
	l, err := p.acquire(ctx)
	if err != nil {
		return nil, fmt.Errorf("output %s: %w", dir, err)
	}
	return sync.OnceFunc(func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTime)
		defer cancel()
		l.release(ctx)
	}), nil
}

// claim is a lock of one kind or the other.
type claim interface {
	// check fails unless the claim still stands.
	check(ctx context.Context) error
	drop(ctx context.Context)
}

// lock is a claim, and the folders that were made to hold it.
type lock struct {
	claim
	place place
	made  []string // deepest first
}

func (p place) acquire(ctx context.Context) (*lock, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	l := &lock{place: p, claim: noLock{}}
	if p.mover != nil {
		return l, nil
	}
	if p.uploader != nil {
		var err error
		l.claim, err = p.swapLock(ctx)
		return l, err
	}
	for dir, base := storage.Parent(p.dir); base != ""; dir, base = storage.Parent(dir) {
		if ok, err := p.exists(ctx, dir); err != nil {
			return nil, err
		} else if ok {
			break
		}
		l.made = append(l.made, dir)
	}
	err := errors.ErrUnsupported
	if p.disk != nil {
		l.claim, err = flock(ctx, p.beside(lockSuffix))
	}
	if errors.Is(err, errors.ErrUnsupported) {
		l.claim, err = p.lease(ctx)
	}
	if err != nil {
		l.unmake(ctx)
		return nil, err
	}
	return l, nil
}

func (l *lock) release(ctx context.Context) {
	l.drop(ctx)
	l.unmake(ctx)
}

func (l *lock) unmake(ctx context.Context) {
	for _, dir := range l.made {
		if l.place.removeEmpty(ctx, dir) != nil {
			return
		}
	}
}
