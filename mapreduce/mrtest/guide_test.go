package mrtest_test

import (
	"iter"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/format"
	"github.com/sluice/sluice/mapreduce/mrtest"
)

// This is the wrong job of docs/testing.md.

type Visit struct {
	User string
	Step
}

type Step struct {
	Minute int
	Page   string
}

type ByUser struct{}

func (ByUser) Map(v Visit, emit mapreduce.Emit[string, Step]) error {
	emit(v.User, v.Step)
	return nil
}

// Landing takes the first step: after all, the log is in order of time.
type Landing struct{}

func (Landing) Reduce(user string, steps iter.Seq[Step], emit mapreduce.Emit[string, string]) error {
	for step := range steps {
		emit(user, step.Page)
		break
	}
	return nil
}

var visits = []Visit{{"u1", Step{1, "/home"}}, {"u1", Step{2, "/cart"}}}

func TestLanding(t *testing.T) {
	job := mapreduce.New("landing", ByUser{}, Landing{}).Input(format.CSV[Visit]()).SortValues()

	got, _ := mrtest.Run(t, job, visits)
	assert.Equal(t, []mapreduce.Pair[string, string]{{Key: "u1", Value: "/home"}}, got)
}

func TestTheGuideShowsTheRealFailure(t *testing.T) {
	job := mapreduce.New("landing", ByUser{}, Landing{}).Input(format.CSV[Visit]())
	message := failure(t, func(t testing.TB) { mrtest.Run(t, job, visits) })
	guide, err := os.ReadFile("../../docs/testing.md")
	require.NoError(t, err)
	require.NotEmpty(t, message)
	assert.Contains(t, string(guide), message)
}
