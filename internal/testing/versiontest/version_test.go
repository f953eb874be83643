package versiontest

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/clustertest"
	"github.com/sluice/sluice/internal/testing/devhadoop"
	"github.com/sluice/sluice/internal/testing/hadooptest"
	"github.com/sluice/sluice/internal/testing/testjob"
)

func TestMain(m *testing.M) {
	if os.Getenv("SLUICE_HEAVY") != "1" {
		os.Exit(m.Run())
	}
	hadooptest.FetchOlder()
	clustertest.Main(m)
}

func TestHeavyOlderHadoop(t *testing.T) {
	testjob.Heavy(t)
	ratings := "userId,movieId,rating,timestamp\n"
	for i := range 4000 {
		ratings += fmt.Sprintf("%d,%d,3.5,%d\n", i, i*i%97, 900_000_000+i*7919%100_003)
	}
	for _, version := range devhadoop.OlderVersions {
		t.Run(version, func(t *testing.T) {
			h := hadooptest.Older(t, version)
			said, err := h.Command(t, "version").Output()
			require.NoError(t, err)
			require.Contains(t, string(said), "Hadoop "+version)

			p, dir := clustertest.Build(t, h, "examples/movies"), clustertest.Write(t, h, clustertest.Folder(h), map[string]string{"ratings.csv": ratings})
			job := []string{"gaps", "-input", dir + "/ratings.csv", "-reducers", "2", "-output"}
			twoMappers := fmt.Sprint("-D=mapreduce.input.fileinputformat.split.maxsize=", len(ratings)/2)
			o := p.Must(t, slices.Concat([]string{"submit"}, job, []string{dir + "/submitted", twoMappers})...)
			assert.Regexp(t, `^job_\d+_\d+$`, o.Report.ID, "it ran on YARN")
			p.Must(t, slices.Concat([]string{"run"}, job, []string{dir + "/ran"})...)
			want := clustertest.Read(t, h, dir+"/ran")
			require.NotEmpty(t, want["part-00000"])
			assert.Empty(t, cmp.Diff(want, clustertest.Read(t, h, dir+"/submitted")))
		})
	}
}
