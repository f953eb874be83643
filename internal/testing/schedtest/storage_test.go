package schedtest

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/clustertest"
	"github.com/sluice/sluice/internal/testing/hadooptest"
	"github.com/sluice/sluice/internal/testing/s3test"
	"github.com/sluice/sluice/internal/testing/testjob"
)

// Each step is a process, and up to three run at once.
func TestHeavyStepsShareAnOutputOnAnyStorage(t *testing.T) {
	testjob.Heavy(t)
	t.Parallel()
	check := func(t *testing.T, env []string, root string, read func(dir string) files) {
		p := probe(t, files{"in/dt=día/a": "x\ny\nx\n"}).With(env...)
		args := append([]string{"tangle"}, shapes["tangle"]...)
		p.Must(t, slices.Concat([]string{"run"}, args, []string{"-output", root + "/whole"})...)
		e := exported{Program: p, dir: t.TempDir()}
		must(t, p, p.Path, slices.Concat([]string{"export", "oozie"}, args, []string{"-output", root + "/steps", "-export-to", e.dir})...)
		e.runOozie(t)
		got := withoutRecords(read("steps"))
		assert.Contains(t, got, "_flow/dt=día/_SUCCESS")
		assert.Equal(t, withoutRecords(read("whole")), got)
	}
	t.Run("HDFS", func(t *testing.T) {
		h := hadooptest.HDFS(t)
		root := clustertest.Folder(h)
		check(t, h.Env(), root, func(dir string) files { return clustertest.Read(t, h, root+"/"+dir) })
	})
	t.Run("S3", func(t *testing.T) {
		s := s3test.Start(t)
		check(t, s.Env(), s3test.Bucket, func(dir string) files { return s.Files(t, dir) })
	})
}

func TestHeavyExportedTasksSubmit(t *testing.T) {
	testjob.Heavy(t)
	t.Parallel()
	p := probe(t, files{"in/a": "x\ny\nx\n"}).With(hadooptest.Local(t).Env()...)
	e := export(t, p, "oozie", "diamond", shapes["diamond"]...)
	must(t, p, p.Path, slices.Concat([]string{"export", "oozie", "diamond", "-to", e.dir, "-output", e.output, "-submit", "-D", "a=b"}, shapes["diamond"])...)
	require.Contains(t, testjob.Read(t, e.dir, "")["step.sh"], " 'submit' ")
	e.runOozie(t)
	e.check(t)
}
