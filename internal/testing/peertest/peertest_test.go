package peertest_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sluice/sluice/internal/testing/peertest"
)

func TestPeersAreInstalled(t *testing.T) {
	assert.Contains(t, string(peertest.Python(t, "-c", "import duckdb, polars, pyarrow; print(duckdb.sql('select 6 * 7').fetchall())")), "42")
}
