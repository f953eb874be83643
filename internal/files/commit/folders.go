package commit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
)

func (o *Output) lockAll(ctx context.Context) error {
	if !o.layout.apart() {
		o.folders = []run{o.run}
	} else {
		for _, table := range o.layout.Tables {
			t, err := o.of(ctx, table)
			if err != nil {
				return err
			}
			o.folders = append(o.folders, t)
		}
	}
	err := each(o.folders, func(t run) error {
		l, err := t.acquire(ctx)
		if err == nil {
			o.locks = append(o.locks, l)
		}
		return err
	})
	if err == nil {
		o.held = o.locks[0].claim
	}
	return err
}

func (o *Output) unlock(ctx context.Context) {
	for _, l := range slices.Backward(o.locks) {
		l.release(ctx)
	}
}

// each calls do for each folder. An error names any but the first.
func each(folders []run, do func(run) error) error {
	for i, t := range folders {
		if err := do(t); err != nil && i > 0 {
			return fmt.Errorf("%s: %w", t.dir, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// inspectAll refuses folders that the run may not replace. It calls exists, unless
// that is nil, if the first does.
func (o *Output) inspectAll(ctx context.Context, folders []run, exists func() error) error {
	return each(folders, func(t run) error {
		found, err := t.inspect(ctx, o.mode)
		switch {
		case err != nil:
			return err
		case t.dir != o.dir:
			return t.checkNoJournal(ctx)
		case found != absent && exists != nil:
			return exists()
		}
		return nil
	})
}

// planAll inspects the folders again, since things may have changed while the job
// ran, and joins the steps that plan gives for each.
func (o *Output) planAll(ctx context.Context, plan func(run, state) ([]step, error)) (steps []step, err error) {
	if err := o.arrange(ctx); err != nil {
		return nil, err
	}
	var staged []string
	if o.mode != ReplaceFolders { // which adds to the result while it plans
		for _, t := range o.folders {
			staged = append(staged, t.staged(""))
		}
	}
	folders, err := o.surveyed(ctx, nil, staged)
	if err != nil {
		return nil, err
	}
	err = each(folders, func(t run) error {
		found, err := t.inspect(ctx, o.mode)
		if err == nil && o.mode == Rerun {
			err = t.checkNothingDropped(ctx)
		}
		if err == nil && found == result && o.mode != ReplaceFolders {
			err = cmp.Or(t.checkNotShrunk(ctx), o.noteRemoved(ctx, t))
		}
		if err != nil {
			return err
		}
		if t.table != "" {
			steps = append(steps, step{enter, t.table})
		}
		own, err := plan(t, found)
		steps = append(steps, own...)
		return err
	})
	if before, ok := ctx.Value(beforeKey{}).(func() error); ok && err == nil {
		err = before()
	}
	return steps, err
}
