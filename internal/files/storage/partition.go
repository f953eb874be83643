package storage

import (
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/wiring/param"
)

// Selection picks the files of one partition from a run's inputs. A nil one picks all.
type Selection struct {
	Partition param.Partition
	// Matched is whether some input has the partition.
	Matched bool

	level, value bool // what the current input was seen to have
}

// Select gives the selection of p, which may be empty.
func Select(p param.Partition) *Selection {
	if p == "" {
		return nil
	}
	return &Selection{Partition: p}
}

// Skips reports whether a path leads through the folder of another partition.
func (s *Selection) Skips(path string) bool {
	if s == nil {
		return false
	}
	own := false
	for _, name := range elements(path) {
		if s.Partition.IsLevel(name) {
			if s.level, own = true, name == string(s.Partition); !own {
				return true
			}
		}
	}
	s.value = s.value || own
	return false
}

// EndInput judges the files that one input gave, once Skips has seen its folders.
func (s *Selection) EndInput(files []File) error {
	if s == nil || !s.level {
		return nil
	}
	found := s.value
	if s.level, s.value = false, false; !found {
		return fmt.Errorf("it has no folder %s, so the result for that stays as it is; if there is truly no data, make the folder and leave it empty", s.Partition)
	}
	s.Matched = true
	for _, f := range files {
		if !slices.Contains(elements(f.Path+"/"+f.given), string(s.Partition)) {
			return fmt.Errorf("%s lies in no %s= folder, so every partition would read it: move it, or name the input more narrowly", f.Path, s.Partition.Name())
		}
	}
	return nil
}

// Check refuses a run in which no input has the partition's level.
func (s *Selection) Check() error {
	if s == nil || s.Matched {
		return nil
	}
	return fmt.Errorf("-partition %s: no input has folders named %s=…", s.Partition, s.Partition.Name())
}
