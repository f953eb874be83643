package commit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/internal/files/storage"
)

// swapLock is a lease on an Uploader: one file that names its holder, and that is
// only ever written on the condition that it has not changed.
type swapLock struct {
	place
	name string
	stop context.CancelFunc
	mu   sync.Mutex
	me   holder
	// renewed is when the lease was last known to be good, in Unix milliseconds.
	renewed atomic.Int64
}

func (p place) swapLock(ctx context.Context) (claim, error) {
	l := &swapLock{place: p, name: p.beside(lockSuffix)}
	for range attempts {
		switch err := l.try(ctx); {
		case err == nil:
			ctx, l.stop = context.WithCancel(context.WithoutCancel(ctx))
			l.renewed.Store(l.me.beat.UnixMilli())
			go keepAlive(ctx, l)
			return l, nil
		case errors.Is(err, fs.ErrPermission):
			return nil, fmt.Errorf("a run works beside its output, so it must be able to read and write the folder above: %w", err)
		case !errors.Is(err, fs.ErrExist) && !errors.Is(err, fs.ErrNotExist):
			return nil, err
		}
	}
	return nil, fmt.Errorf("%w: others keep claiming %s", ErrLocked, l.name)
}

// try reads first, so that a server that ignores conditions still turns away all but
// a run that starts at the same moment. One of those two then fails its check.
func (l *swapLock) try(ctx context.Context) error {
	text, err := storage.ReadFile(ctx, l.store, l.name)
	if l.me = newHolder(); errors.Is(err, fs.ErrNotExist) {
		return l.write(ctx, l.name, l.me.encode())
	} else if err != nil {
		return err
	}
	h, known := decodeHolder(string(text))
	if !known {
		return fmt.Errorf("%w, or its lock is damaged: if no run does, remove %s", ErrLocked, l.name)
	}
	if err := h.checkExpired(); err != nil {
		return err
	}
	return l.uploader.Swap(ctx, l.name, string(text), l.me.encode())
}

// check renews the lease if that is due.
func (l *swapLock) check(ctx context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	// It is read, because a swap that failed may still have happened.
	text, err := storage.ReadFile(ctx, l.store, l.name)
	h, _ := decodeHolder(string(text))
	switch {
	case unlessMissing(err) != nil:
		return err
	case h.id != l.me.id:
		return errLost
	case time.Since(h.beat) < heartbeat/2:
		l.me.beat = h.beat
		l.renewed.Store(h.beat.UnixMilli())
		return nil
	}
	l.me.beat = time.Now()
	if err = l.uploader.Swap(ctx, l.name, string(text), l.me.encode()); errors.Is(err, fs.ErrNotExist) {
		return errLost
	} else if err == nil {
		l.renewed.Store(l.me.beat.UnixMilli())
	}
	return err
}

func (l *swapLock) drop(ctx context.Context) {
	l.stop()
	swap := func() error {
		l.mu.Lock()
		defer l.mu.Unlock()
		return l.uploader.Swap(ctx, l.name, l.me.encode(), "")
	}
	// A renewal may have been cut short.
	if swap() != nil && l.check(ctx) == nil {
		_ = swap() // or it expires
	}
}

// overdue reports whether the lease has missed renewals. It goes by the wall
// clock, which counts the time that a machine has slept.
func (l *swapLock) overdue() bool {
	return time.Now().UnixMilli()-l.renewed.Load() > (3 * heartbeat).Milliseconds()
}
