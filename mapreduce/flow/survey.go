package flow

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// survey is how each step stands, judged by its record alone.
type survey map[*node]*state

// survey judges every step, and takes those of settled as up to date.
func (r *run) survey(ctx context.Context, settled survey) survey {
	dry := &run{compiled: r.compiled, Options: r.Options, fs: r.fs, secrets: r.secrets, states: survey{}, surveying: true}
	dry.DryRun, dry.Watch = true, nil
	maps.Copy(dry.states, settled)
	open := slices.DeleteFunc(slices.Clone(r.nodes), func(n *node) bool { return settled[n] != nil })
	_, _ = dry.schedule(ctx, open) // each error is in its step's status
	return dry.states
}

// resurvey judges the steps again after n has begun. As in a run of the whole flow, a step
// that was found up to date stays so, even if its input has since grown or been moved away.
func (r *run) resurvey(ctx context.Context, n *node, found survey) survey {
	settled := survey{}
	for _, each := range r.nodes {
		s := found[each]
		stands := s.Outcome == UpToDate && !each.before[n] && !slices.ContainsFunc(each.needs, func(needed *node) bool { return settled[needed] == nil })
		if stands {
			e, missing, err := r.read(ctx, each.name)
			stands = err == nil && missing == "" && e.ID == s.entry.ID
		}
		if stands {
			settled[each] = s
		} else if each != n && len(r.callOf(each).outside) > 0 {
			return r.survey(ctx, nil) // it may have read a later version of an input than the others
		}
	}
	return r.survey(ctx, settled)
}

// changesItsInput reports whether n is a function or command that changed what it
// reads when it made e, and whose other dependencies are as they were.
func changesItsInput(n *node, e entry, now fingerprint) bool {
	rest := func(fp fingerprint) fingerprint {
		fp = maps.Clone(fp)
		maps.DeleteFunc(fp, func(what, _ string) bool { return strings.HasPrefix(what, "input ") })
		return fp
	}
	return !n.isJob() && e.ChangedDuringRun && rest(now).change(rest(e.Fingerprint)) == ""
}

// checkNeeds refuses n unless every step before it is up to date.
func (r *run) checkNeeds(n *node, found survey) error {
	if stale := r.outOfDate(found, func(each *node) bool { return n.before[each] }); stale != "" {
		return fmt.Errorf("step %s needs steps that are not up to date: %s", n.name, stale)
	}
	return nil
}

// outOfDate names those of the wanted steps that are not up to date, each with its reason.
func (r *run) outOfDate(found survey, wanted func(*node) bool) string {
	var stale []string
	for _, each := range r.nodes {
		if s := found[each]; wanted(each) && (s.Outcome == WouldRun || s.Outcome == Failed) {
			why := strings.Replace(s.Reason, " would run", " is not", 1)
			if s.Err != nil {
				why = s.Err.Error()
			}
			stale = append(stale, fmt.Sprintf("%s (%s)", each.name, why))
		}
	}
	return strings.Join(stale, ", ")
}
