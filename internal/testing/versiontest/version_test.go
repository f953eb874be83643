package versiontest

import (
	"fmt"
	"os"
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
			dir := clustertest.Write(t, h, clustertest.Folder(h), map[string]string{"ratings.csv": ratings, "text/é.gz": "a b\né a\n"})

			// agree submits input, which is path to run, and requires the same files.
			agree := func(t *testing.T, program, job, path, input string, options ...string) {
				t.Parallel()
				p, out := clustertest.Build(t, h, program), clustertest.Folder(h)
				o := p.Must(t, append([]string{"submit", job, "-input", input, "-output", out + "/submitted"}, options...)...)
				assert.Regexp(t, `^job_\d+_\d+$`, o.Report.ID, "it ran on YARN")
				p.Must(t, append([]string{"run", job, "-input", path, "-output", out + "/ran"}, options[:2]...)...)
				want := clustertest.Read(t, h, out+"/ran")
				require.NotEmpty(t, want["part-00000"])
				assert.Empty(t, cmp.Diff(want, clustertest.Read(t, h, out+"/submitted")))
			}
			t.Run("sorted values from two mappers to two reducers", func(t *testing.T) {
				in := dir + "/ratings.csv"
				agree(t, "examples/movies", "gaps", in, in, "-reducers", "2", fmt.Sprint("-D=mapreduce.input.fileinputformat.split.maxsize=", len(ratings)/2))
			})
			t.Run("lines that Hadoop feeds", func(t *testing.T) {
				agree(t, "examples/wordcount", "wordcount", dir+"/text", "viewfs://view/data/text", "-reducers", "1", "-D=fs.viewfs.mounttable.view.link./data="+dir)
			})
		})
	}
}
