package corpus

import (
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/testjob"
	"github.com/sluice/sluice/mapreduce/mrtest"
)

func raceDetectorIsOn() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

const racyJob, racySeed = "CORPUS_RACY_JOB", "CORPUS_RACY_SEED"

// A race fails its whole process, and is reported only once in it, so each run has its own.
func TestRacesAreCaught(t *testing.T) {
	if !raceDetectorIsOn() {
		t.Skip("needs -race")
	}
	if name := os.Getenv(racyJob); name != "" {
		seed, _ := strconv.ParseUint(os.Getenv(racySeed), 10, 64)
		all := All()
		all[slices.IndexFunc(all, func(e Entry) bool { return e.Job.Name() == name })].Test(t, mrtest.Seed(seed))
		return
	}
	catchRaces(t, 1, 1)
}

func TestHeavyRacesAreCaughtIn99RunsOf100(t *testing.T) {
	testjob.Heavy(t)
	if raceDetectorIsOn() {
		catchRaces(t, 100, 99)
		return
	}
	out, err := exec.CommandContext(t.Context(), "go", "test", "-race", "-vet=off", "-count=1", "-v", "-run=^"+t.Name()+"$", ".").CombinedOutput()
	require.NoError(t, err, "%s", out)
	t.Logf("%s", out)
}

func catchRaces(t *testing.T, runs, least int) {
	eachCaughtBy(t, Race, func(t *testing.T, e Entry) {
		caught, missed := 0, ""
		for seed := range runs {
			cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestRacesAreCaught$")
			cmd.Env = append(os.Environ(), racyJob+"="+e.Job.Name(), racySeed+"="+strconv.Itoa(seed), "GORACE=atexit_sleep_ms=0")
			out, err := cmd.CombinedOutput()
			// Go itself may stop a race on a map first, and says so.
			if text := string(out); err != nil && (strings.Contains(text, e.Cause) || strings.Contains(text, "fatal error: concurrent map")) {
				caught++
			} else {
				missed = text
			}
		}
		t.Logf("caught in %d runs of %d", caught, runs)
		assert.GreaterOrEqual(t, caught, least, missed)
	})
}
