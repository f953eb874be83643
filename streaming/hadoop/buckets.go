package hadoop

import (
	"maps"

	"github.com/sluice/sluice/internal/hadoop/conf"
	"github.com/sluice/sluice/internal/hadoop/contract"
	"github.com/sluice/sluice/internal/spec/usage"
	"github.com/sluice/sluice/mapreduce"
)

// Storage gives stores without those that jobs with these settings leave to Hadoop,
// as they do buckets whose endpoint or credentials are in Hadoop's configuration.
// A flow calls it before it opens anything itself.
func (e Engine) Storage(stores map[string]mapreduce.Storage, settings ...map[string]string) (map[string]mapreduce.Storage, error) {
	h, err := find(e, conf.Merge(append(settings, e.Settings)...))
	if err != nil {
		return underHadoop(stores, e.Settings) // the first job says what is wrong
	}
	return underHadoop(stores, h.conf)
}

func underHadoop(stores map[string]mapreduce.Storage, site map[string]string) (map[string]mapreduce.Storage, error) {
	stores = maps.Clone(stores)
	for scheme, store := range stores {
		d, ok := store.(contract.Delegable)
		if !ok {
			continue
		}
		own, err := d.UnderHadoop(site)
		if err != nil {
			return nil, usage.Errorf("%w", err)
		}
		if stores[scheme] = own; own == nil {
			delete(stores, scheme)
		}
	}
	return stores, nil
}
