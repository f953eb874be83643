package di_test

import (
	"fmt"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/di"
)

type otherClock struct{ year int }

func (c *otherClock) Year() int { return c.year }

// one has a single field, named X.
type one[T any] struct {
	X T `inject:""`
}

type maybe[T any] struct {
	X T `inject:",optional"`
}

type named[T any] struct {
	X T `inject:"a.b"`
}

type (
	config struct{ dsn string }
	db     struct{ cfg config }
	repo   struct {
		DB   *db `inject:""`
		note string
	}
	service struct{ repo *repo }
)

func newDB(cfg config) *db        { return &db{cfg} }
func newService(r *repo) *service { return &service{r} }

// layers binds service -> repo -> db -> config, and returns the bound repo.
func layers(c *di.Container) *repo {
	r := &repo{note: "kept"}
	di.Bind(c, config{"prod"})
	di.Provide(c, newDB)
	di.Bind(c, r)
	di.Provide(c, newService)
	return r
}

func get[T any](t *testing.T, c *di.Container) T {
	t.Helper()
	v, err := di.Get[T](c)
	require.NoError(t, err)
	return v
}

// here returns its caller's file:line.
func here() string {
	_, file, line, _ := runtime.Caller(1)
	return fmt.Sprintf("%s:%d", filepath.Base(file), line)
}

func faultsIn(t *testing.T, err error) []error {
	t.Helper()
	var list interface{ Unwrap() []error }
	require.ErrorAs(t, err, &list)
	return list.Unwrap()
}
