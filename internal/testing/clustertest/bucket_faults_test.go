package clustertest

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/testing/s3test"
	"github.com/sluice/sluice/internal/testing/testjob"
)

func TestHeavyRunInABucketBehindAnUnreliableProxy(t *testing.T) {
	testjob.Heavy(t)
	t.Parallel()
	b := newBucket(t)
	p := Build(t, nil, probe).With(b.Behind(t, s3test.Unreliable(6)).Env()...)
	b.write(t, bucketInputs)
	b.write(t, map[string]string{"large/a": lines(400_000, func(i int, r *rand.Rand) string { return fmt.Sprintf("%d %030d", i, r.Int64()) })})
	runs := maps.Clone(bucketRuns)
	runs["several ranges and parts"] = []string{"sift -input @large -dt all"}
	for _, series := range runs {
		b.clear(t)
		for _, line := range series {
			b.agree(t, p, "run", line)
		}
	}
}

func TestHeavyOfTwoRacingRunsInABucketOneWins(t *testing.T) {
	testjob.Heavy(t)
	t.Parallel()
	b := newBucket(t)
	b.write(t, bucketInputs)
	for round := range 10 {
		b.clear(t)
		// Both find no lock, and write theirs at the same moment.
		var both sync.WaitGroup
		both.Add(2)
		var runs []*Running
		for _, day := range []string{"a", "b"} {
			meet := sync.OnceFunc(func() { both.Done(); both.Wait() })
			server := b.Behind(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
				if r.Method == http.MethodPut {
					meet()
				}
				server.ServeHTTP(w, r)
			})
			runs = append(runs, Build(t, nil, probe).With(server.Env()...).Start(t, nil, below(s3test.Bucket, "run sift -input @days/dt=3 -output @out -dt "+day)...))
		}
		winner, loser, day := runs[0].End(t), runs[1].End(t), "a"
		if winner.Code != 0 {
			winner, loser, day = loser, winner, "b"
		}
		require.Zero(t, winner.Code, "round %d: %s", round, winner.Stderr)
		assert.Regexp(t, "another run holds it|it exists already", loser.Stderr)
		assert.Equal(t, day+" c\t1\n", outputIn(t, b.Dir)["sift/"])
		b.requireTidy(t)
	}
}

func TestHeavyKillAtRandomMomentsInABucket(t *testing.T) {
	testjob.Heavy(t)
	t.Parallel()
	b := newBucket(t)
	b.write(t, bucketInputs)
	var countdown atomic.Int64
	victim := make(chan *os.Process, 1)
	p := Build(t, nil, probe).With(b.Env()...)
	doomed := p.With(b.Behind(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if countdown.Add(-1) == 0 {
			_ = (<-victim).Kill() // it may have ended
			r = r.WithContext(t.Context())
		}
		server.ServeHTTP(w, r)
	}).Env()...)
	random := rand.New(rand.NewPCG(1, 2))
	for _, pair := range [][2]string{
		{"days -input @visits -max-bad 9 -reducers 2 -overwrite", "days -input @later -max-bad 9 -overwrite"},
		{"sift -input @one -max-bad 1 -partition dt=1", "sift -input @two -partition dt=1"},
	} {
		b.clear(t)
		if _, err := os.Stat(b.disk + "/one"); err != nil {
			b.write(t, map[string]string{"one/dt=1/a": "a\n!x\nbad\n", "two/dt=1/a": "b\n"})
		}
		var results [2]map[string]string
		var requests [2]int64
		for i, line := range pair {
			countdown.Store(0)
			b.agree(t, doomed, "run", line)
			results[i], requests[i] = outputIn(t, b.Dir), -countdown.Load()
		}
		unfinished := 0
		for kills, round := 0, 0; kills < 25; round++ {
			args, before, after := below(s3test.Bucket, "run "+pair[round%2]+" -output @out"), results[1-round%2], results[round%2]
			countdown.Store(1 + random.Int64N(requests[round%2]))
			run := doomed.Start(t, nil, args...)
			victim <- run.Process
			if run.End(t).Code != 0 {
				kills++
			}
			select {
			case <-victim:
			default:
			}
			// The server may still be at work on what the run had sent.
			require.EventuallyWithT(t, func(c *assert.CollectT) {
				now := outputIn(t, b.Dir)
				maps.DeleteFunc(now, func(name, _ string) bool { return strings.Contains(name, ".sluice") })
				if _, err := storage.List(t.Context(), b.store, []string{s3test.Bucket + "/out"}); errors.Is(err, storage.ErrUnfinished) {
					unfinished++
				} else {
					assert.True(c, maps.Equal(now, before) || maps.Equal(now, after), "round %d left a mix that can be read", round)
				}
			}, 10*time.Second, 10*time.Millisecond)
			p.Must(t, args...)
			require.Equal(t, after, outputIn(t, b.Dir))
			b.requireTidy(t)
		}
		assert.Positive(t, unfinished, "no kill fell within a commit")
	}
}
