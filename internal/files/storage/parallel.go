package storage

import (
	"cmp"
	"context"

	"golang.org/x/sync/errgroup"
)

// InParallel calls do with each number below count, several at once, so that the
// waits for storage overlap. It stops at the first error.
func InParallel(ctx context.Context, count int, do func(ctx context.Context, i int) error) error {
	return inParallel(ctx, 16, count, do)
}

func inParallel(ctx context.Context, width, count int, do func(ctx context.Context, i int) error) error {
	group, inner := errgroup.WithContext(ctx)
	for first := range min(count, width) {
		group.Go(func() (err error) {
			for i := first; i < count && err == nil && inner.Err() == nil; i += width {
				err = do(inner, i)
			}
			return err
		})
	}
	return cmp.Or(group.Wait(), context.Cause(ctx))
}
