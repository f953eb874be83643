package task

import (
	"errors"
	"strings"
)

// ByFolder is one mapper with a format for each of its input folders.
type ByFolder struct {
	Mapper
	Folders map[string]Mapper // by the folder's name, or for a partition its parent's
}

// Check implements [Mapper].
func (b ByFolder) Check() error {
	for _, m := range b.Folders {
		if err := m.Check(); err != nil {
			return err
		}
	}
	return nil
}

func (b ByFolder) run(r *run, t MapTask) error {
	// File is the end of Path that lies below the input folder.
	elements := strings.Split(t.Path, "/")
	i := len(elements) - strings.Count(t.File, "/") - 2
	if i > 0 && strings.Contains(elements[i], "=") {
		i--
	}
	if i >= 0 && b.Folders[elements[i]] != nil {
		return b.Folders[elements[i]].run(r, t)
	}
	return errors.New("its folder does not have the name of the step that wrote it, so its format is unknown")
}
