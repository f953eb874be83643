// Package export writes a flow as the files of a scheduler, with a task for each step.
//
// Users' text goes only into a Python string or a shell script's single quotes. It
// never meets Jinja, XML, Oozie's expressions or Azkaban's, which has no escape.
package export

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/jobdef/graph"
)

// Flow is what is exported.
type Flow struct {
	graph.Graph
	// Program is the binary's path where tasks run. If it is empty, Binary serves.
	Program string
	Binary  string   // the path of this program
	Args    []string // all but -step and -partition
	// Partition has been checked, so it has no character that means anything to a scheduler.
	Partition string
	Schedule  string // for Airflow
	// Waits says that a step may wait for the steps of other flows, which must not count as its own time.
	Waits bool
}

// Files holds the text of each file, by its name.
type Files map[string]string

// mark is in every file, so that a later export knows which it may replace.
func (f Flow) mark() string {
	return fmt.Sprintf("Exported from the Sluice flow %s: export it again rather than edit this.", f.Name)
}

// script is a shell script whose arguments are the step and any partition.
func (f Flow) script(program string) string {
	text := "#!/bin/sh\n# " + f.mark() + "\nexec"
	for _, arg := range append([]string{program}, f.Args...) {
		text += " '" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
	}
	if f.Partition != "" {
		text += ` -partition "$2"`
	}
	return text + ` -step "$1"` + "\n"
}

// lastSteps gives the steps that no other needs.
func lastSteps(steps []graph.Step) (names []string) {
	for _, s := range steps {
		names = append(slices.DeleteFunc(names, func(name string) bool { return slices.Contains(needs(s), name) }), s.Name)
	}
	return names
}

// Tasks gives steps, and a last task that fails unless the flow is complete. Without it, all
// tasks could succeed while a change of parameters had left one branch out of date.
// A flow that ends in one step needs none, since that step judges all the others.
func Tasks(steps []graph.Step) []graph.Step {
	last := graph.Step{Name: "_SUCCESS"}
	for _, name := range lastSteps(steps) {
		last.Needs = append(last.Needs, graph.Edge{From: name})
	}
	if len(last.Needs) < 2 {
		return steps
	}
	return append(slices.Clip(steps), last)
}

// needs gives the steps that s waits for, each once.
func needs(s graph.Step) (names []string) {
	for _, edge := range s.Needs {
		if !slices.Contains(names, edge.From) {
			names = append(names, edge.From)
		}
	}
	return names
}

// Write puts files in dir in place of the flow's earlier export. It replaces no other file.
func (f Flow) Write(dir string, files Files) error {
	ours := func(name string) (bool, error) {
		text, err := os.ReadFile(filepath.Join(dir, name))
		return bytes.Contains(text, []byte(f.mark())) || name == shippedProgram, err
	}
	names := slices.Sorted(maps.Keys(files))
	for _, name := range names {
		if ok, err := ours(name); !ok && !errors.Is(err, fs.ErrNotExist) {
			return cmp.Or(err, fmt.Errorf("%s exists, and is not from an export of flow %s: move it, or name another folder", filepath.Join(dir, name), f.Name))
		}
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	for _, name := range names { // Airflow may read a file at any moment
		draft := filepath.Join(dir, "."+name+".new")
		if err := os.WriteFile(draft, []byte(files[name]), 0o666|modeOf(name)); err != nil {
			return errors.Join(err, os.RemoveAll(draft))
		}
		if err := os.Rename(draft, filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	if !slices.ContainsFunc(names, isAzkabanJob) {
		return nil
	}
	// Azkaban would still run the job of a step that the flow no longer has.
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if name := entry.Name(); isAzkabanJob(name) && files[name] == "" {
			if ok, _ := ours(name); ok {
				err = cmp.Or(err, os.Remove(filepath.Join(dir, name)))
			}
		}
	}
	return err
}

func modeOf(name string) fs.FileMode {
	if name == shippedProgram {
		return 0o111
	}
	return 0
}
