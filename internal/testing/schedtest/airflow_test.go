package schedtest

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/peertest"
	"github.com/sluice/sluice/internal/testing/testjob"
)

// startAirflow gives a function that runs a command of Airflow's, on a new database.
func startAirflow(t *testing.T, home string, env ...string) func(args ...string) (log string, ok bool) {
	cmd := exec.CommandContext(t.Context(), peertest.Airflow(t), "testdata/run_airflow.py")
	cmd.Env = append(append(os.Environ(), env...), "AIRFLOW_HOME="+home, "AIRFLOW__CORE__LOAD_EXAMPLES=False", "DO_NOT_TRACK=1", "PYTHONDONTWRITEBYTECODE=")
	cmd.Stderr = t.Output()
	in, err := cmd.StdinPipe()
	require.NoError(t, err)
	out, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	answers := json.NewDecoder(out)
	return func(args ...string) (string, bool) {
		var answer struct {
			OK  bool
			Log string
		}
		require.NoError(t, json.NewEncoder(in).Encode(args))
		require.NoError(t, answers.Decode(&answer))
		return answer.Log, answer.OK
	}
}

func TestHeavyAirflowRunsTheExportedDAGs(t *testing.T) {
	testjob.Heavy(t)
	t.Parallel()
	examples, err := filepath.Abs("../../../examples")
	require.NoError(t, err)
	home := testjob.Write(t, files{"trap": "", "dags/.keep": ""})
	airflow := startAirflow(t, home, "KEY="+secret, "TRAP="+home+"/trap")
	succeeds := func(args ...string) string {
		t.Helper()
		log, ok := airflow(args...)
		require.True(t, ok, log)
		return log
	}
	install := func(e exported) exported {
		require.NoError(t, os.CopyFS(home+"/dags", os.DirFS(e.dir)))
		return e
	}
	clicks, data := build(t, "examples/clickstream"), examples+"/clickstream/testdata/"
	clickArgs := []string{"-input", data + "events", "-customers", data + "customers.parquet", "-partition"}
	var (
		tfidf   = install(export(t, build(t, "examples/tfidf"), "airflow", "tfidf", "-input", examples+"/tfidf/testdata"))
		days    = install(export(t, clicks, "airflow", "clickstream", append(clickArgs, "dt=2027-01-03..2027-01-04")...))
		diamond = install(exportShape(t, "airflow", "diamond"))
	)
	succeeds("db", "migrate")

	// A file is in the way of the last step.
	require.NoError(t, os.MkdirAll(tfidf.output+"/_flow", 0o777))
	require.NoError(t, os.WriteFile(tfidf.output+"/scores", nil, 0o666))
	log, ok := airflow("dags", "test", "tfidf")
	require.False(t, ok, log)
	assert.Contains(t, log, "step scores exited with code 1")
	records := testjob.Read(t, tfidf.output+"/_flow", "")
	require.Len(t, records, 3)
	require.NoError(t, os.Remove(tfidf.output+"/scores"))
	succeeds("dags", "test", "tfidf")
	assert.Subset(t, testjob.Read(t, tfidf.output+"/_flow", ""), records, "the steps before it did not run again")
	tfidf.check(t)

	succeeds("dags", "test", "clickstream", "2027-01-04")
	assert.NoDirExists(t, days.output+"/summary/dt=2027-01-03")
	succeeds("dags", "test", "clickstream", "2027-01-03")
	days.check(t)

	succeeds("pools", "import", diamond.dir+"/diamond_pools.json")
	assert.Contains(t, succeeds("pools", "list", "-o", "json"), `"pool": "diamond.a {{ kind }}", "slots": "2"`)
	assert.Contains(t, succeeds("dags", "test", "diamond"), "step top exited with code 1", "Airflow, not Sluice, tries again")
	diamond.check(t)
}
