package clustertest

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestFoldersFillFieldsUnderSubmit(t *testing.T) {
	h, p := onLocalRunner(t, probe)
	in := Write(t, h, t.TempDir(), map[string]string{"author=a%2Fb/f.csv": "stars,text\n2,hi\n"})
	out := t.TempDir() + "/out"
	p.Must(t, "submit", "notes", "-input", in+"/author=a%2Fb", "-output", out, "-compress", "gzip")
	assert.Equal(t, "a/b\thi\t2\n", p.Must(t, "run", "recount", "-input", out+"/part-00000.avro").Stdout)
}
