package binarytest

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/hadooptest"
	"github.com/sluice/sluice/internal/testing/testjob"
)

func TestBadRecordsAlwaysShow(t *testing.T) {
	p, dir := build(t, probe), t.TempDir()
	in := testjob.Write(t, files{"in": "emit \"a\" \"1\"\nemit\nemit \"b\"\n"})
	for _, c := range []struct{ name, args, want string }{
		{"a job", "script", "script: bad records left out of the result: 2\n"},
		{"a flow", "daily -output " + dir + "/out -junit " + dir + "/junit.xml", "days: bad records left out of the result: 2, kept in " + dir + "/out/days/_bad\n"},
		{"up to date", "daily -output " + dir + "/out -junit " + dir + "/junit.xml", "days: bad records left out of the result: 2, kept in " + dir + "/out/days/_bad\n"},
	} {
		_, stderr, err := shell(t, p, "$PROG run "+c.args+" -quiet -max-bad 9 -input "+in+" -report "+dir+"/report.json")
		require.NoError(t, err, stderr)
		assert.Contains(t, stderr, c.want, c.name)
		written := testjob.Read(t, dir, "")
		var report map[string]any
		require.NoError(t, json.Unmarshal([]byte(written["report.json"]), &report))
		assert.EqualValues(t, 2, report["bad_records"], c.name)
		if c.name != "a job" {
			assert.Contains(t, written["junit.xml"], "<system-err>days: bad records left out of the result: 2", c.name)
		}
	}
}

func TestRerunningOneDayKeepsTheOthers(t *testing.T) {
	const monday, tuesday = "emit \"mon\" \"1\"\n", "emit \"tue\" \"2\"\n"
	for _, verb := range []string{"run", "submit"} {
		t.Run(verb, func(t *testing.T) {
			p, out := build(t, probe), t.TempDir()
			p.Must(t, "run", "daily", "-output", out, "-input", testjob.Write(t, files{"in": monday + tuesday}))
			if verb == "submit" {
				p = p.With(hadooptest.Local(t).Env()...)
			}
			week := testjob.Read(t, out+"/days", "")
			oneDay := []string{verb, "daily", "-output", out, "-input", testjob.Write(t, files{"in": tuesday})}
			assert.Contains(t, p.Try(t, oneDay...).Stderr, "again: mon; use -overwrite")
			require.Equal(t, week, testjob.Read(t, out+"/days", ""))
			p.Must(t, slices.Concat(oneDay, []string{"-overwrite"})...)
			assert.Equal(t, files{"_SUCCESS": "", "tue/part-00000": "tue\t2\n"}, testjob.Read(t, out+"/days", ""))
		})
	}
}
