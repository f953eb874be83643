package task_test

import (
	"iter"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sluice/sluice/internal/task"
)

type reduceFunc func()

func (reduceFunc) Reduce(int, iter.Seq[int], func(int, int)) error { return nil }

type (
	noFields  struct{}
	withField struct {
		noFields
		Keys int
	}
	withSetup struct{ noFields }
)

func (noFields) Reduce(int, iter.Seq[int], func(int, int)) error { return nil }

func (*withSetup) Setup() error { return nil }

func declared() {}

func TestStateless(t *testing.T) {
	keys := 0
	closure := reduceFunc(func() { keys++ })
	for _, tc := range []struct {
		name    string
		reducer task.Reducer
		want    bool
	}{
		{"no fields", task.NewReducer(&noFields{}), true},
		{"a field", task.NewReducer(&withField{}), false},
		{"Setup", task.NewReducer(&withSetup{}), false},
		{"a declared function", task.NewReducer(reduceFunc(declared)), true},
		{"a closure", task.NewReducer(closure), false},
		{"a pointer to a closure", task.NewReducer(&closure), false},
	} {
		t.Run(tc.name, func(t *testing.T) { assert.Equal(t, tc.want, tc.reducer.Stateless()) })
	}
}
