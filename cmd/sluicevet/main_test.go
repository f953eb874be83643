package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/testjob"
)

const asTool = "SLUICEVET_TEST_MAIN"

func TestMain(m *testing.M) {
	if os.Getenv(asTool) != "" {
		main()
	}
	os.Exit(m.Run())
}

// reports runs a command, and gives what it reports by file and line.
func reports(t *testing.T, program string, args ...string) (map[string]string, error) {
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Env = append(os.Environ(), asTool+"=1")
	out, err := cmd.CombinedOutput()
	got := map[string]string{}
	for line := range strings.Lines(string(out)) {
		if m := regexp.MustCompile(`(\w+\.go:\d+):\d+: (.*)`).FindStringSubmatch(line); m != nil {
			got[m[1]] += m[2]
		} else if !strings.HasPrefix(line, "#") {
			t.Errorf("unexpected output: %s", line)
		}
	}
	return got, err
}

// assertWanted holds reports to the comments "// want: WORDS" in testdata.
func assertWanted(t *testing.T, got map[string]string) {
	files, err := filepath.Glob("testdata/workers/*.go")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		for i, line := range strings.Split(string(text), "\n") {
			if _, want, ok := strings.Cut(line, "// want: "); ok {
				place := fmt.Sprintf("%s:%d", filepath.Base(file), i+1)
				assert.Contains(t, got[place], want, place)
				delete(got, place)
			} else if strings.HasSuffix(line, directive) {
				place := fmt.Sprintf("%s:%d", filepath.Base(file), i+1)
				assert.Contains(t, got[place], "needs a reason", place)
				delete(got, place)
			}
		}
	}
	assert.Empty(t, got, "false alarms")
}

func TestReportsEachMistakeAndNothingElse(t *testing.T) {
	got, err := reports(t, os.Args[0], "./testdata/workers", "./testdata/helper")
	require.Error(t, err, "reports must fail a build")
	assertWanted(t, got)
}

func TestHeavyAsAVetTool(t *testing.T) {
	testjob.Heavy(t)
	got, err := reports(t, "go", "vet", "-vettool="+os.Args[0], "./testdata/workers", "./testdata/helper")
	require.Error(t, err)
	assertWanted(t, got)
}
