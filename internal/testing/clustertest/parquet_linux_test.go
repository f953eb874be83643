package clustertest

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/testing/hadooptest"
	"github.com/sluice/sluice/internal/testing/peertest"
	"github.com/sluice/sluice/internal/testing/testjob"
)

// oneRowGroup writes 30 million rows of nine columns, and prints the job's answer.
const oneRowGroup = `
import functools, sys, pyarrow as pa, pyarrow.compute as pc, pyarrow.parquet as pq
N, COPIES = 1_000_003, 30
part = pa.table({c: pc.floor(pc.multiply(pc.random(N, initializer=ord(c)), 2.0**36)).cast("int64") for c in "ABCDEFGHI"})
pq.write_table(pa.concat_tables([part] * COPIES), sys.argv[1], row_group_size=N * COPIES, compression="none")
assert pq.ParquetFile(sys.argv[1]).num_row_groups == 1
mixed = functools.reduce(pc.bit_wise_xor, part.columns)
for group in range(4):
    print(group, COPIES * pc.sum(mixed.filter(pc.equal(pc.bit_wise_and(part["A"], 3), group))).as_py(), sep="\t")
`

// peakKB watches a process until it ends. Its rusage would start from the peak of this one.
func peakKB(pid int) (peak int) {
	for highWater := regexp.MustCompile(`VmHWM:\s*(\d+)`); ; time.Sleep(10 * time.Millisecond) {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		found := highWater.FindSubmatch(status)
		if found == nil {
			return peak
		}
		peak, _ = strconv.Atoi(string(found[1]))
	}
}

func TestHeavyParquetOfOneHugeRowGroup(t *testing.T) {
	testjob.Heavy(t)
	path := filepath.Join(t.TempDir(), "big.parquet")
	want := string(peertest.Python(t, "-c", oneRowGroup, path))
	file, err := os.Open(path)
	require.NoError(t, err)
	defer file.Close() //nolint:errcheck // it was only read

	run := Build(t, nil, probe).Start(t, nil, "run", "columns", "-input", path, "-memory", "64M", "-workers", "16")
	peak := peakKB(run.Process.Pid)
	o := run.End(t)
	require.Equal(t, want, o.Stdout, o.Stderr)
	t.Logf("%d MB", peak/1000)
	assert.Positive(t, peak)
	assert.Less(t, peak, 200_000)

	h := hadooptest.HDFS(t)
	in, out := Folder(h), Folder(h)
	remote, err := storage.Create(t.Context(), Storage(t, h), in+"/big.parquet")
	require.NoError(t, err)
	size, err := io.Copy(remote, file)
	require.NoError(t, err)
	require.NoError(t, remote.Close())
	require.Greater(t, size, int64(2e9))
	o = Build(t, h, probe).Try(t, "submit", "columns", "-input", in, "-output", out, "-D=mapreduce.framework.name=local", splitsOf(300<<20))
	assert.Equal(t, want, resultOf(t, h, o, out).Files["part-00000"])
}
