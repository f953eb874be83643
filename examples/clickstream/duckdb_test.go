package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/peertest"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/flow"
	"github.com/sluice/sluice/mapreduce/local"
)

func TestEqualsDuckDB(t *testing.T) {
	dir := t.TempDir()
	peertest.Python(t, "testdata/reference.py", "generate", dir)
	_, err := clickstream().Flow().Run(t.Context(), local.Engine{}, flow.Options{Options: mapreduce.Options{
		Input: []string{dir + "/events"}, Files: map[string]string{"customers": dir + "/customers.parquet"},
		Output: dir + "/warehouse", Partition: "dt=2027-01-01..2027-01-03", Reducers: 2,
	}})
	require.NoError(t, err)
	assert.Regexp(t, `^sessions \d{4,} rows, 0 differ\nrejects \d{3,} rows, 0 differ\nsummary 15 rows, 0 differ\n$`,
		string(peertest.Python(t, "testdata/reference.py", "compare", dir)))
}
