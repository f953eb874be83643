package flow

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/sluice/sluice/internal/files/commit"
	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/spec/usage"
)

// Limiter is a [mapreduce.Storage] that can hold a [Flow.Limit] across machines, as
// that of package zookeeper can. [Options.Limits] names a folder on one.
type Limiter interface {
	// Acquire waits for one of the n places of a kind in dir. held is done when ctx
	// is, or before a place that has been lost can go to another.
	Acquire(ctx context.Context, dir, kind string, n int) (held context.Context, release func(), err error)
}

// quietWait is how long a step may wait for a place before the log says so.
const quietWait = time.Second

// checkLimits refuses a URL that no step could use, before any runs.
func (r *run) checkLimits(ctx context.Context) error {
	if r.Limits == "" {
		return nil
	}
	store, _ := r.fs.For(r.Limits)
	if _, ok := store.(Limiter); !ok {
		return usage.Errorf("-limits: want a zk:// URL, in a program that has added package zookeeper with streaming.AddStorage")
	}
	if _, err := store.Abs(ctx, r.Limits); err != nil {
		return usage.Errorf("-limits: %w", err)
	}
	return nil
}

// takePlace waits until the limit of its kind lets n start, counting the steps of other runs.
func (r *run) takePlace(ctx context.Context, n *node) (held context.Context, release func(), err error) {
	if n.kind == "" || r.Limits == "" && r.Step == "" {
		return ctx, func() {}, nil
	}
	limit := r.flow.limits[n.kind]
	defer time.AfterFunc(quietWait, func() {
		r.Logger.Info("waiting for a place", "step", n.name, "kind", n.kind, "limit", limit)
	}).Stop()
	if r.Limits != "" {
		store, _ := r.fs.For(r.Limits) // it has been checked
		return store.(Limiter).Acquire(ctx, r.Limits, n.kind, limit)
	}
	places := make([]string, min(limit, len(r.nodes)))
	for i := range places {
		places[i] = fmt.Sprintf("+%.8x-%d", sha256.Sum256([]byte(n.kind)), i)
	}
	release, err = r.awaitLock(ctx, fmt.Sprintf("a place of kind %q", n.kind), places...)
	return ctx, release, err
}

// awaitLock waits for any one of the ledger's locks of those names. what is what they stand for.
func (r *run) awaitLock(ctx context.Context, what string, names ...string) (unlock func(), err error) {
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		for _, name := range names {
			if unlock, err = commit.Lock(ctx, r.fs, storage.Join(r.ledger(), name)); !errors.Is(err, commit.ErrLocked) {
				return unlock, err
			}
		}
		select {
		case <-time.After(rand.N(pause)):
		case <-ctx.Done():
			return nil, fmt.Errorf("%w, while waiting for %s: %w", context.Cause(ctx), what, errors.Unwrap(err))
		}
	}
}
