// Package testjob has the workers and folders that the tests of several packages use.
package testjob

import (
	"errors"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/mapreduce"
)

type mapFunc[I, K, V any] func(I, func(K, V)) error

func (f mapFunc[I, K, V]) Map(rec I, emit func(K, V)) error { return f(rec, emit) }

// Map makes a mapper of a function.
func Map[I, K, V any](f func(I, func(K, V)) error) mapreduce.Mapper[I, K, V] {
	return mapFunc[I, K, V](f)
}

type reduceFunc[K, V, K2, V2 any] func(K, iter.Seq[V], func(K2, V2)) error

func (f reduceFunc[K, V, K2, V2]) Reduce(key K, values iter.Seq[V], emit func(K2, V2)) error {
	return f(key, values, emit)
}

// Reduce makes a reducer of a function.
func Reduce[K, V, K2, V2 any](f func(K, iter.Seq[V], func(K2, V2)) error) mapreduce.Reducer[K, V, K2, V2] {
	return reduceFunc[K, V, K2, V2](f)
}

// Lines emits each line as a key with no value.
var Lines = Map(func(line string, emit func(string, mapreduce.None)) error {
	emit(line, mapreduce.None{})
	return nil
})

// Sum adds up each key's values.
func Sum[K any]() mapreduce.Reducer[K, int, K, int] {
	return Reduce(func(key K, values iter.Seq[int], emit func(K, int)) error {
		emit(key, mapreduce.Sum(values))
		return nil
	})
}

// Each emits every value under its key.
func Each[K, V any]() mapreduce.Reducer[K, V, K, V] {
	return Reduce(func(key K, values iter.Seq[V], emit func(K, V)) error {
		for v := range values {
			emit(key, v)
		}
		return nil
	})
}

// Write makes a temporary folder of files, given by their paths below it.
func Write(t testing.TB, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o777))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o666))
	}
	return dir
}

// Read gives every file below dir, if there is one, by its path less prefix.
// Hadoop's checksum files are left out.
func Read(t testing.TB, dir, prefix string) map[string]string {
	t.Helper()
	files, root := map[string]string{}, os.DirFS(dir)
	err := fs.WalkDir(root, ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() || strings.HasSuffix(name, ".crc") {
			return err
		}
		text, err := fs.ReadFile(root, name)
		files[strings.TrimPrefix(name, prefix)] = string(text)
		return err
	})
	if !errors.Is(err, fs.ErrNotExist) {
		require.NoError(t, err)
	}
	return files
}

// Heavy skips a test that takes long, unless SLUICE_HEAVY is 1.
func Heavy(t *testing.T) {
	t.Helper()
	if os.Getenv("SLUICE_HEAVY") != "1" {
		t.Skip("set SLUICE_HEAVY=1")
	}
}
