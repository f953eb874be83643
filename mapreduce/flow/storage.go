package flow

import (
	"github.com/sluice/sluice/mapreduce"
)

// storageOn leaves out the storage that engine will not open itself, so that the
// flow never looks for a file on another server than its jobs do.
func (c *compiled) storageOn(engine mapreduce.Engine, stores map[string]mapreduce.Storage) (map[string]mapreduce.Storage, error) {
	e, ok := engine.(interface {
		Storage(map[string]mapreduce.Storage, ...map[string]string) (map[string]mapreduce.Storage, error)
	})
	if !ok {
		return stores, nil
	}
	var settings []map[string]string
	for _, n := range c.nodes {
		if n.job != nil {
			settings = append(settings, n.job.Settings)
		}
	}
	return e.Storage(stores, settings...)
}
