// Package explain draws a job's wiring.
package explain

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sluice/sluice/di"
	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/internal/wiring"
	"github.com/sluice/sluice/internal/wiring/param"
)

// Text draws each phase as a tree of fields and the bindings that fill them.
func Text(w *jobdef.Checked) string {
	var b strings.Builder
	j := w.Job
	fmt.Fprintf(&b, "job %s\n", j.Name)
	for _, tree := range w.Trees {
		if strings.HasPrefix(tree.Worker, "jobdef.Identity[") {
			continue // a reduce-only job has no mapper of the user's
		}
		fmt.Fprintf(&b, "\n%s\n", heading(tree))
		branches(&b, tree.Nodes, "")
	}
	var params, files, settings, unused []string
	for _, p := range j.Params {
		if p.Required {
			params = append(params, fmt.Sprintf("-%s %T (required): %s", p.Flag(), p.Default, p.Doc))
		} else if p.Secret {
			params = append(params, fmt.Sprintf("-%s or $%s (secret): %s", p.Flag(), p.Env(), p.Doc))
		} else {
			params = append(params, fmt.Sprintf("-%s %T (default %q): %s", p.Flag(), p.Default, param.Text(p.Default), p.Doc))
		}
	}
	for _, f := range j.Files {
		files = append(files, fmt.Sprintf("-%s: %s", param.Flag(f.Name), f.Doc))
	}
	for _, key := range slices.Sorted(maps.Keys(j.Settings)) {
		settings = append(settings, key+"="+j.Settings[key])
	}
	for _, binding := range w.Unused {
		unused = append(unused, fmt.Sprintf("%s (%s)", what(binding), binding.Origin))
	}
	var outputs []string
	for _, n := range j.Named {
		outputs = append(outputs, fmt.Sprintf("%s/ %s (%s)", n.Name, n.Record, n.Origin))
	}
	if outputs != nil {
		section(&b, "outputs", append([]string{j.Table() + "/ what the job emits"}, outputs...))
	}
	section(&b, "parameters", params)
	section(&b, "side files", files)
	section(&b, "settings", settings)
	section(&b, "bindings that no field uses", unused)
	return b.String()
}

func section(b *strings.Builder, title string, lines []string) {
	if len(lines) > 0 {
		fmt.Fprintf(b, "\n%s\n  %s\n", title, strings.Join(lines, "\n  "))
	}
}

func heading(t wiring.Tree) string {
	title := strings.TrimSpace(t.Phase + " " + t.Source)
	if t.Worker == "" {
		return title
	}
	return title + ": " + t.Worker
}

// forks gives what goes before the ith of count branches, and below it.
func forks(i, count int) (fork, trunk string) {
	if i == count-1 {
		return "└── ", "    "
	}
	return "├── ", "│   "
}

func branches(b *strings.Builder, nodes []di.Node, indent string) {
	for i, n := range nodes {
		fork, trunk := forks(i, len(nodes))
		fmt.Fprintf(b, "%s%s%s %s ← %s\n", indent, fork, n.Field, n.Type, filler(n))
		branches(b, n.Needs, indent+trunk)
	}
}

// what names a binding as it is looked up.
func what(b di.Binding) string {
	if b.Name != "" {
		return fmt.Sprintf("%q", b.Name)
	}
	return fmt.Sprint(b.Type)
}

func filler(n di.Node) string {
	b := n.Binding
	text := b.Origin
	switch {
	case b == di.Binding{}:
		return "nothing"
	case wiring.IsBlank(b):
		return text
	case b.Name != "" || b.Type != n.Type:
		text = what(b) + ", " + text
	}
	if b.Wraps {
		text += ", wrapping"
	}
	if b.AsIs {
		text += ", as is"
	}
	return text
}
