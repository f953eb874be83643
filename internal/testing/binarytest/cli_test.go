package binarytest

import (
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/testjob"
)

func TestCommandLine(t *testing.T) {
	programs := map[string]string{"WORDCOUNT": "examples/wordcount", "MOVIES": "examples/movies", "PROBE": probe}
	for name, pkg := range programs {
		programs[name] = build(t, pkg).Path
	}
	testscript.Run(t, testscript.Params{Dir: "testdata", Setup: func(env *testscript.Env) error {
		for name, path := range programs {
			env.Setenv(name, path)
		}
		return nil
	}})
}

func TestSchedulerCommandsRun(t *testing.T) {
	p, dir := build(t, "examples/tfidf"), testjob.Write(t, files{"pages/a": "gate"})
	for name, writes := range map[string]string{"crontab": "tfidf.json", "Jenkinsfile": "steps.xml"} {
		command := regexp.MustCompile(`/opt/jobs/tfidf ([^'\n]*)`).FindStringSubmatch(testjob.Read(t, "../../../examples/tfidf", "")[name])
		_, stderr, err := shell(t, p, "cd "+dir+" && $PROG "+strings.ReplaceAll(command[1], "/data", dir))
		require.NoError(t, err, stderr)
		assert.Contains(t, testjob.Read(t, dir, "")[writes], "scores")
	}
}
