package parquet

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"

	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/testing/splittest"
)

// each reads a split into a type that is made at run time, until yield returns false.
func each(c *codec, s spec.Split, yield func(rec reflect.Value, r *reader, err error) bool) error {
	r, err := c.open(s)
	if err != nil {
		return err
	}
	g := c.tree.Root.Go
	records := reflect.MakeSlice(reflect.SliceOf(g), r.batch.size, r.batch.size)
	r.use(records.UnsafePointer())
	for {
		if err := r.advance(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		rec := reflect.New(g)
		rec.Elem().Set(records.Index(r.next - 1))
		if !yield(rec.Elem(), r, r.finish(rec.UnsafePointer())) {
			return nil
		}
	}
}

// readAs gives a slice of all the records in a file.
func readAs(t testing.TB, g reflect.Type, file []byte, cuts ...int) reflect.Value {
	c, err := codecOf(g)
	require.NoError(t, err)
	all := reflect.MakeSlice(reflect.SliceOf(g), 0, 0)
	for _, s := range splittest.Cut("f", file, cuts...) {
		require.NoError(t, each(c, s, func(rec reflect.Value, _ *reader, err error) bool {
			require.NoError(t, err)
			all = reflect.Append(all, rec)
			return true
		}))
	}
	return all
}

// fileOf writes a slice of records.
func fileOf(t testing.TB, records reflect.Value, compression string) []byte {
	c, err := codecOf(records.Type().Elem())
	require.NoError(t, err)
	var file bytes.Buffer
	w, err := c.create(&file, compression)
	require.NoError(t, err)
	for i := range records.Len() {
		if err := w.write(records.Index(i).Addr().UnsafePointer()); err != nil {
			require.NoError(t, err)
		}
	}
	require.NoError(t, w.Close())
	return file.Bytes()
}
