package mapreduce

import (
	"cmp"
	"slices"
)

// Stats says where the work of a run went.
type Stats struct {
	Tasks []TaskStats `json:"tasks,omitempty"`
	Emits int64       `json:"emits,omitempty"`
	Keys  []KeyStats  `json:"heaviest_keys,omitempty"`

	HDFSBytes    int64 `json:"hdfs_bytes_read,omitempty"`
	OwnNodeBytes int64 `json:"hdfs_bytes_read_on_own_node,omitempty"`
}

// TaskStats describes a task that has succeeded.
type TaskStats struct {
	Phase   string  `json:"phase"`
	Number  int     `json:"number"`
	Path    string  `json:"path,omitempty"`
	Seconds float64 `json:"seconds"`
	Records int64   `json:"records"`
}

// KeyStats estimates how often mappers emitted a key.
type KeyStats struct {
	Key   string `json:"key"`
	Emits int64  `json:"emits"`
}

// SumStats adds up the stats of a run's parts, and keeps that many of the heaviest keys.
func SumStats(keys int, parts ...Stats) (sum Stats) {
	emits := map[string]int64{}
	for _, s := range parts {
		sum.Tasks, sum.Emits = append(sum.Tasks, s.Tasks...), sum.Emits+s.Emits
		sum.HDFSBytes, sum.OwnNodeBytes = sum.HDFSBytes+s.HDFSBytes, sum.OwnNodeBytes+s.OwnNodeBytes
		for _, k := range s.Keys {
			emits[k.Key] += k.Emits
		}
	}
	for key, n := range emits {
		sum.Keys = append(sum.Keys, KeyStats{key, n})
	}
	slices.SortFunc(sum.Tasks, func(a, b TaskStats) int { return cmp.Or(cmp.Compare(a.Phase, b.Phase), a.Number-b.Number) })
	slices.SortFunc(sum.Keys, func(a, b KeyStats) int { return cmp.Or(cmp.Compare(b.Emits, a.Emits), cmp.Compare(a.Key, b.Key)) })
	sum.Keys = sum.Keys[:min(keys, len(sum.Keys))]
	return sum
}

// HeaviestKeys is how many keys a run reports.
const HeaviestKeys = 10
