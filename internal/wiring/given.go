package wiring

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/sluice/sluice/di"
	"github.com/sluice/sluice/internal/spec/usage"
	"github.com/sluice/sluice/internal/wiring/param"
)

// Asks reports whether a field of any phase asks for a parameter or side file.
func (w *Wiring) Asks(name string) bool {
	return !slices.ContainsFunc(w.Unused, func(b di.Binding) bool { return b.Name == name && b.Type == nil })
}

// Unclaimed refuses a parameter that nothing asks for: the field that was meant for it
// lacks its tag, and would stay zero.
func (w *Wiring) Unclaimed() error {
	if len(w.overrides) > 0 { // they may have replaced what asks
		return nil
	}
	return Unclaimed(w.job.Params, w.config.Partition, w.Asks)
}

// Unclaimed is [Wiring.Unclaimed] for the parameters of a job or a flow.
func Unclaimed(params []param.Param, partition param.Partition, asks func(name string) bool) error {
	var faults []error
	for _, p := range params {
		if !p.Secret && !partition.Fills(p.Name) && !asks(p.Name) {
			faults = append(faults, fmt.Errorf("%s: nothing asks for the parameter %s: tag a field `inject:%[2]q`, or remove the parameter", p.Origin, p.Name))
		}
	}
	return errors.Join(faults...)
}

// partitionHint explains a fault over a string that is named as partitions usually are.
func (w *Wiring) partitionHint(fault error) error {
	if fault == nil || w.config.Partition != "" {
		return nil
	}
	for _, n := range w.Fields("") {
		name := strings.ToLower(n.Name)
		if n.Binding == (di.Binding{}) && n.Type == reflect.TypeFor[string]() && strings.Contains(fault.Error(), n.Field+":") &&
			slices.Contains([]string{"dt", "ds", "day", "date", "hour", "month"}, name) {
			return fmt.Errorf("if %s is meant to get the value of a partition, give -partition %s=VALUE", n.Field, name)
		}
	}
	return nil
}

// Unasked refuses the parameters and side files that were given in vain. A secret
// may simply be in the environment, so it is let through.
func (w *Wiring) Unasked() error {
	return Unasked("job "+w.job.Name, w.job.Params, w.job.Files, w.config.Params, w.config.Files, w.Asks)
}

// Unasked is [Wiring.Unasked] for what a job or a flow declares, and what was given to it.
func Unasked[F any](what string, params []param.Param, files []param.SideFile, values map[string]string, paths map[string]F, asks func(name string) bool) error {
	var faults []error
	check := func(given bool, name, origin string) {
		if given && !asks(name) {
			faults = append(faults, fmt.Errorf("-%s (%s) is given, but nothing in %s asks for it: tag a field `inject:%q`, or leave it out", param.Flag(name), origin, what, name))
		}
	}
	for _, p := range params {
		_, given := values[p.Name]
		check(given && !p.Secret, p.Name, p.Origin)
	}
	for _, f := range files {
		_, given := paths[f.Name]
		check(given, f.Name, f.Origin)
	}
	return errors.Join(faults...)
}

// Unspent reports the overrides, parameters and side files of a test that
// change nothing.
func (w *Wiring) Unspent() error {
	var faults []error
	for _, b := range w.UnusedOverrides {
		faults = append(faults, fmt.Errorf("no field uses the override %s: bind the name or the exact type that the job injects", b))
	}
	for _, b := range w.Unused {
		if _, set := w.config.Params[b.Name]; set || w.config.Files[b.Name] != nil {
			faults = append(faults, fmt.Errorf("%s is set, but no field uses it", b.Name))
		}
	}
	for name := range w.config.Files {
		if !slices.ContainsFunc(w.job.Files, func(f param.SideFile) bool { return f.Name == name }) {
			faults = append(faults, fmt.Errorf("job %s has no side file %q", w.job.Name, name))
		}
	}
	return errors.Join(faults...)
}

// Missing asks for the required parameters, side files and secrets that are needed but were not given.
func (w *Wiring) Missing() error {
	var faults []error
	need := func(origin string, fault error) {
		used := false
		w.walk(w.config.Only, func(_ string, n di.Node) { used = used || n.Binding.Origin == origin })
		if used {
			faults = append(faults, fault)
		}
	}
	for i, p := range w.job.Params {
		if _, given := w.config.Params[p.Name]; p.Required && !given && !w.config.Partition.Fills(p.Name) {
			need(w.paramOrigins[i], usage.Errorf("job %s needs -%s (%s)", w.job.Name, p.Flag(), p.Doc))
		}
	}
	required := len(faults)
	for i, p := range w.job.Params {
		if _, given := w.config.Params[p.Name]; p.Secret && !given {
			need(w.paramOrigins[i], usage.Errorf("job %s needs the secret %s (%s): set $%s, or give -%s", w.job.Name, p.Name, p.Doc, p.Env(), p.Flag()))
		}
	}
	for i, f := range w.job.Files {
		if w.config.Files[f.Name] == nil {
			need(w.fileOrigins[i], usage.Errorf("job %s needs the side file -%s (%s)", w.job.Name, param.Flag(f.Name), f.Doc))
		}
	}
	// A secret or side file is not needed after all if only optional fields ask for it.
	if len(faults) > required {
		if _, err := w.trees(false, w.config.Only); err == nil {
			faults = faults[:required]
		}
	}
	return errors.Join(faults...)
}
