package local_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/testjob"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/format"
	"github.com/sluice/sluice/mapreduce/local"
)

// squares asks a service for the square of each number, and rejects 49.
type squares struct {
	service func(ctx context.Context, batch []int) ([]int, error)
}

func (s *squares) Lookup(ctx context.Context, batch []int) ([]int, error) {
	return s.service(ctx, batch)
}

func (s *squares) Map(n, square int, emit func(int, int)) error {
	if emit(n, square); square == 49 {
		return mapreduce.Bad(errors.New("unlucky"))
	}
	return nil
}

func squareInPlace(_ context.Context, batch []int) ([]int, error) {
	for i, n := range batch {
		batch[i] = n * n
	}
	return batch, nil
}

func runSquares(t *testing.T, size, inFlight int, service func(context.Context, []int) ([]int, error)) (map[string]string, error) {
	job := mapreduce.MapOnly("squares", mapreduce.Batch(size, inFlight, &squares{service})).Input(format.JSONLines[int]())
	out := t.TempDir() + "/out"
	_, err := local.Engine{}.Run(t.Context(), job, mapreduce.Options{
		Input: []string{"-"}, Stdin: strings.NewReader("1\n2\n3\nfour\n5\n6\n7\n8\n9\n"), Output: out, MaxBad: 2,
	})
	return testjob.Read(t, out, ""), err
}

func TestBatchesKeepTheOrderAndThePlaceOfEachRecord(t *testing.T) {
	for _, size := range []int{1, 2, 4, 9, 100} {
		for _, inFlight := range []int{1, 3} {
			files, err := runSquares(t, size, inFlight, squareInPlace)
			require.NoError(t, err)
			assert.Equal(t, "1\t1\n2\t4\n3\t9\n5\t25\n6\t36\n8\t64\n9\t81\n", files["part-00000"])
			assert.Regexp(t, `(?s)line 4.*four.*line 7.*unlucky`, fmt.Sprint(files))
		}
	}
}

func TestSeveralBatchesAreInFlightAndNoMore(t *testing.T) {
	var flying, most atomic.Int64
	full := make(chan struct{})
	_, err := runSquares(t, 1, 3, func(ctx context.Context, batch []int) ([]int, error) {
		defer flying.Add(-1)
		if n := flying.Add(1); n > 3 {
			return nil, errors.New("too many")
		} else if n == 3 && most.Swap(n) == 0 {
			close(full)
		}
		<-full
		return squareInPlace(ctx, batch)
	})
	assert.NoError(t, err)
}

func TestAFailedLookupFailsTheJobAndStopsTheOthers(t *testing.T) {
	for want, fail := range map[string]func() ([]int, error){
		"line 1: Lookup of a batch of 2: down": func() ([]int, error) { return nil, errors.New("down") },
		"it gave 1 answers":                    func() ([]int, error) { return []int{1}, nil },
		"only Map can set a record aside":      func() ([]int, error) { return nil, mapreduce.Bad(errors.New("no")) },
		"panic: oops":                          func() ([]int, error) { panic("oops") },
	} {
		files, err := runSquares(t, 2, 3, func(ctx context.Context, batch []int) ([]int, error) {
			if batch[0] == 1 {
				return fail()
			}
			<-ctx.Done()
			return nil, ctx.Err()
		})
		assert.ErrorContains(t, err, want)
		assert.Empty(t, files)
	}
}

type sharesOut struct {
	Task mapreduce.Task `inject:""`
}

func (s *sharesOut) Map(_ string, emit func(int, int)) error {
	emit(s.Task.Tasks, s.Task.AtOnce)
	return nil
}

func TestATaskKnowsHowManyThereAre(t *testing.T) {
	files, _, err := tryOn(t, mapreduce.MapOnly("j", &sharesOut{}), mapreduce.Options{})
	require.NoError(t, err)
	assert.Equal(t, "2\t1\n2\t1\n", files["part-00000"])
}
