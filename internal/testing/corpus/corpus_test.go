package corpus

import (
	"flag"
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/internal/testing/testjob"
	"github.com/sluice/sluice/mapreduce/mrtest"
)

func eachCaughtBy(t *testing.T, net Net, test func(*testing.T, Entry)) {
	found := false
	for _, e := range All() {
		if e.Net == net {
			found = true
			t.Run(e.Job.Name(), func(t *testing.T) { test(t, e) })
		}
	}
	require.True(t, found)
}

type spy struct {
	testing.TB
	message string
}

func (s *spy) Fatal(args ...any) {
	s.message = fmt.Sprint(args...)
	runtime.Goexit()
}

// failure gives the message that an entry's test fails with, if any.
func failure(t *testing.T, e Entry, seed int) string {
	s, done := &spy{TB: t}, make(chan struct{})
	go func() {
		defer close(done)
		e.Test(s, mrtest.Seed(uint64(seed)))
	}()
	<-done
	return s.message
}

func TestWiringRefuses(t *testing.T) {
	eachCaughtBy(t, Wiring, func(t *testing.T, e Entry) {
		_, err := jobdef.Of(e.Job).Prepare(jobdef.Config{})
		assert.ErrorContains(t, err, e.Cause)
	})
}

func catchWithMrtest(t *testing.T, runs, least int) {
	eachCaughtBy(t, Mrtest, func(t *testing.T, e Entry) {
		caught, missed := 0, ""
		for seed := range runs {
			if message := failure(t, e, seed); strings.Contains(message, e.Cause) {
				caught++
			} else {
				missed = message
			}
		}
		t.Logf("caught in %d runs of %d", caught, runs)
		assert.GreaterOrEqual(t, caught, least, "want %q, got:\n%s", e.Cause, missed)
	})
}

// Two jobs go wrong only by chance, so a run may miss.
func TestMrtestCatches(t *testing.T) { catchWithMrtest(t, 4, 3) }

func TestHeavyMrtestCatchesIn99RunsOf100(t *testing.T) {
	testjob.Heavy(t)
	catchWithMrtest(t, 100, 99)
}

func passRightJobs(t *testing.T, seeds int) {
	eachCaughtBy(t, "", func(t *testing.T, e Entry) {
		t.Parallel()
		for seed := range seeds {
			require.Empty(t, failure(t, e, seed))
		}
	})
}

func TestRightJobsPass(t *testing.T) { passRightJobs(t, 3) }

var seeds = flag.Int("seeds", 100, "how many seeds the heavy test of right jobs tries")

func TestHeavyRightJobsPassOnManySeeds(t *testing.T) {
	testjob.Heavy(t)
	passRightJobs(t, *seeds)
}

func TestSluicevetCatches(t *testing.T) {
	if testing.Short() {
		t.Skip("builds sluicevet, which -short leaves out")
	}
	out, err := exec.CommandContext(t.Context(), "go", "run", "../../../cmd/sluicevet", "-test=false", ".").CombinedOutput()
	require.Error(t, err)
	eachCaughtBy(t, Sluicevet, func(t *testing.T, e Entry) { assert.Contains(t, string(out), e.Cause) })
	assert.NotRegexp(t, `(right\w*|corpus)\.go:`, string(out), "a right job is reported")
}
