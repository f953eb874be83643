package value_test

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/value"
	"github.com/sluice/sluice/mapreduce"
)

type point struct{ X, Y int }

type row struct {
	Flag bool
	point
	Name    string `t:"title,omitempty"`
	Skipped int    `t:"-"`
}

func TestColumns(t *testing.T) {
	type stamped struct {
		time.Time
		N int
	}
	for name, tc := range map[string]struct {
		value any
		want  []string
	}{
		"tags and embedding": {row{}, []string{"Flag", "X", "Y", "title"}},
		"named embedding": {struct {
			time.Month `t:"m"`
		}{}, []string{"m"}},
		"scalar pair":   {mapreduce.Pair[string, int]{}, []string{"key", "value"}},
		"struct pair":   {mapreduce.Pair[string, point]{}, []string{"key", "X", "Y"}},
		"none":          {mapreduce.Pair[mapreduce.None, *point]{}, []string{"value"}},
		"time key":      {mapreduce.Pair[time.Time, point]{}, []string{"key", "X", "Y"}},
		"embedded time": {mapreduce.Pair[int, stamped]{}, []string{"key", "Time", "N"}},
	} {
		t.Run(name, func(t *testing.T) {
			v := reflect.New(reflect.TypeOf(tc.value)).Elem()
			got, err := value.Columns(v.Type(), "t")
			require.NoError(t, err)
			var names []string
			for _, f := range got {
				names = append(names, f.Name)
				field := v
				for step := range strings.SplitSeq(f.Path, ".") {
					field = field.FieldByName(step)
				}
				assert.Equal(t, field.UnsafeAddr(), v.UnsafeAddr()+f.Offset, f.Name)
				assert.Equal(t, field.Type(), f.Go, f.Name)
				assert.Equal(t, f.Name == "title", f.Has("omitempty"))
			}
			assert.Equal(t, tc.want, names)
		})
	}
}

func TestColumnsRefuses(t *testing.T) {
	for want, v := range map[string]any{
		"field Value.hidden would be lost":      mapreduce.Pair[int, struct{ hidden int }]{},
		"int is not a struct":                   1,
		`Key.X and Value.X are both named "X"`:  mapreduce.Pair[point, point]{},
		`Id and ID are both named "ID"`:         struct{ Id, ID int }{},
		"point is an embedded pointer; embed t": struct{ *point }{},
	} {
		_, err := value.Columns(reflect.TypeOf(v), "t")
		assert.ErrorContains(t, err, want)
	}
}

func TestFold(t *testing.T) {
	for _, name := range []string{"ÉtéID", "été_id", " ÉTÉ Id\t"} {
		assert.Equal(t, "étéid", value.Fold(name))
	}
}
