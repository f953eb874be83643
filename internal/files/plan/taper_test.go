package plan

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/mapreduce"
)

func TestTaper(t *testing.T) {
	for name, c := range map[string]struct {
		files   []storage.File
		workers int
		want    []int64
	}{
		"one file":                {[]storage.File{{Path: "a", Size: 160}}, 2, []int64{40, 30, 20, 10, 10, 10, 10, 10, 10, 10}},
		"two files":               {[]storage.File{{Path: "a", Size: 20}, {Path: "b", Size: 60}}, 1, []int64{20, 30, 10, 10, 10}},
		"many workers":            {[]storage.File{{Path: "a", Size: 40}}, 8, []int64{10, 10, 10, 10}},
		"more workers than cores": {[]storage.File{{Path: "a", Size: 160}}, 8, []int64{20, 20, 20, 20, 20, 10, 10, 10, 10, 10, 10}},
	} {
		var splits []Split
		for _, s := range storage.Plan(c.files, mapreduce.ByOffset, 10) {
			splits = append(splits, Split{Split: s})
		}
		var got []int64
		for _, s := range Taper(splits, c.workers, 2) {
			got = append(got, s.Len())
		}
		assert.Equal(t, c.want, got, name)
	}
}
