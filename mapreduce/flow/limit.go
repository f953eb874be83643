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

func (r *run) limiter() (Limiter, error) {
	store, _ := r.fs.For(r.Limits)
	if l, ok := store.(Limiter); ok || r.Limits == "" {
		return l, nil
	}
	return nil, usage.Errorf("-limits %s: want a zk:// URL, in a program that has added package zookeeper with streaming.AddStorage", r.Limits)
}

// takePlace waits until the limit of a kind lets a step start, counting the steps of other runs.
func (r *run) takePlace(ctx context.Context, kind string) (held context.Context, release func(), err error) {
	switch limit := r.flow.limits[kind]; {
	case kind != "" && r.Limits != "":
		limiter, _ := r.limiter() // it has been checked
		return limiter.Acquire(ctx, r.Limits, kind, limit)
	case kind != "" && r.Step != "":
		places := make([]string, min(limit, len(r.nodes)))
		for i := range places {
			places[i] = fmt.Sprintf("+%.8x-%d", sha256.Sum256([]byte(kind)), i)
		}
		release, err = r.awaitLock(ctx, places...)
		return ctx, release, err
	}
	return ctx, func() {}, nil
}

// awaitLock waits for any one of the ledger's locks of those names.
func (r *run) awaitLock(ctx context.Context, names ...string) (unlock func(), err error) {
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		for _, name := range names {
			if unlock, err = commit.Lock(ctx, r.fs, storage.Join(r.ledger(), name)); !errors.Is(err, commit.ErrLocked) {
				return unlock, err
			}
		}
		select {
		case <-time.After(rand.N(pause)):
		case <-ctx.Done():
			return nil, fmt.Errorf("%w, while waiting for %w", context.Cause(ctx), err)
		}
	}
}
