package storage

import (
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestBelow(t *testing.T) {
	for _, c := range []struct{ glob, file, want string }{
		{"file:/in", "file:/in/a/b", "a/b"},
		{"/in/", "hdfs://nn:8020/in/a", "a"},
		{"file:///in/a", "file:/in/a", "a"},
		{"hdfs://nn/in", "hdfs://nn:8020/in/é", "é"},
		{"hdfs:///", "hdfs://nn/a/b", "a/b"},
		{"/in/*", "file:/in/2027/01/log", "01/log"},
		{"/in/*/part-?", "file:/in/x/part-0", "part-0"},
		{"/in/{a,b{c,d}}", "file:/in/bd/x", "x"},
		{"/in/[!a]é", "file:/in/bé/x", "x"},
		{`/in/\*`, "file:/in/*/x", "x"},
		{"/in/[1]", "file:/in/[1]/x", "x"},
		{"/home/../in", "file:/in/x", "x"},

		{"/in", "file:/input/a", ""},
		{"/in/*.csv", "file:/in/a/b.csv", ""},
		{"/in/[!a]", "file:/in/a/x", ""},
		{"/in/{a", "file:/in/a", ""},
		{"hdfs://nn/in", "hdfs://nn2/in/a", ""},
		{"s3a://b/in", "file:/in/a", ""},
	} {
		got, ok := Below(c.glob, c.file)
		assert.Equal(t, c.want, got, "%s in %s", c.file, c.glob)
		assert.Equal(t, c.want != "", ok)
	}
}

func FuzzBelow(f *testing.F) {
	f.Add("/in/{a,[b-d]*}", "file:/in/cat/x")
	f.Fuzz(func(t *testing.T, glob, file string) {
		if name, ok := Below(glob, file); ok && name != path.Base(file) && file == path.Clean(file) && !strings.Contains(file, ":") {
			assert.True(t, strings.HasSuffix(file, name), name)
		}
	})
}
