package commit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/sluice/sluice/internal/files/storage"
)

const (
	heartbeat = 10 * time.Second
	expiry    = 2 * time.Minute // by the clocks of two hosts, which must agree to well within it
	attempts  = 20
)

// lease is a lock on storage that has none. A run adds an entry to a folder and
// has the lock if it then finds no other there. An entry's name says everything,
// so a heartbeat is one rename, and removing an expired entry cannot hit one
// that was renewed meanwhile.
type lease struct {
	place
	folder string
	stop   context.CancelFunc
	mu     sync.Mutex
	me     holder
}

func (p place) lease(ctx context.Context) (claim, error) {
	l := &lease{place: p, folder: p.beside(leaseSuffix)}
	for try := range attempts {
		won, err := l.try(ctx)
		if err != nil {
			return nil, err
		}
		if won {
			ctx, l.stop = context.WithCancel(context.WithoutCancel(ctx))
			go keepAlive(ctx, l)
			return l, nil
		}
		time.Sleep(rand.N(time.Duration(try+1) * 10 * time.Millisecond))
	}
	return nil, fmt.Errorf("%w: others keep claiming %s", ErrLocked, l.folder)
}

func (l *lease) entry(h holder) string { return storage.Join(l.folder, h.encode()) }

func (l *lease) holders(ctx context.Context) (all []holder, _ error) {
	infos, err := l.list(ctx, l.folder)
	for _, info := range infos {
		if h, ok := decodeHolder(info.Name()); ok {
			all = append(all, h)
		}
	}
	return all, err
}

// try makes one bid. Two runs that bid at once may both lose.
func (l *lease) try(ctx context.Context) (won bool, _ error) {
	others, err := l.holders(ctx)
	if err != nil {
		return false, err
	}
	for _, h := range others {
		if err := h.checkExpired(); err != nil {
			return false, err
		}
		if err := l.store.RemoveAll(ctx, l.entry(h)); err != nil {
			return false, err
		}
	}
	l.me = newHolder()
	if err = l.store.MkdirAll(ctx, l.entry(l.me)); err == nil {
		alone := func() bool {
			others, err = l.holders(ctx)
			return err == nil && len(others) == 1 && others[0].id == l.me.id
		}
		// On a disk, one listing can miss an entry that is being renewed.
		if first := alone(); first && alone() {
			return true, nil
		}
	} else if errors.Is(err, fs.ErrExist) {
		err = nil // the folder came and went while it was being made
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTime)
	defer cancel()
	return false, errors.Join(unlessMissing(err), l.store.RemoveAll(ctx, l.entry(l.me)))
}

// keepAlive renews a lease until ctx is done, or the lease is lost.
func keepAlive(ctx context.Context, l claim) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(heartbeat):
		}
		if errors.Is(l.check(ctx), errLost) {
			return
		}
	}
}

// check renews the lease.
func (l *lease) check(ctx context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	// The entry is looked up, because a rename that failed may still have happened.
	all, err := l.holders(ctx)
	if err != nil {
		return err
	}
	for _, h := range all {
		if h.id != l.me.id {
			continue
		}
		if l.me.beat = time.Now(); l.entry(h) != l.entry(l.me) {
			err = l.Rename(ctx, l.entry(h), l.entry(l.me))
		}
		if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return errLost
}

// drop moves the folder aside first. Removing it in place may take several steps,
// and so take with it the entry of a run that wins in between.
func (l *lease) drop(ctx context.Context) {
	if l.stop(); l.check(ctx) != nil {
		return
	}
	gone := l.folder + "-dropped"
	if l.store.RemoveAll(ctx, gone) != nil || l.Rename(ctx, l.folder, gone) != nil {
		gone = l.entry(l.me)
	}
	_ = l.store.RemoveAll(ctx, gone) // or it expires
}
