package doctest

import (
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/sluice/sluice/"

// layers are the rows of docs/architecture.md, from the top.
var layers = [][]string{
	{"cmd", "examples", "internal/testing"},
	{"streaming"},
	{"streaming/hadoop"},
	{"streaming/hdfs", "streaming/s3", "streaming/zookeeper"},
	{"mapreduce/local", "mapreduce/flow", "mapreduce/mrtest", "mapreduce/format", "mapreduce/storagetest"},
	{"internal/hadoop"},
	{"internal/format"},
	{"internal/files"},
	{"mapreduce"},
	{"internal/jobdef"},
	{"internal/task", "internal/wiring"},
	{"internal/shuffle", "internal/codec"},
	{"internal/text"},
	{"internal/value"},
	{"internal/spec"},
	{"di", "internal/wiring/hook"},
}

// layerOf is the row of the deepest folder that holds a package, or -1.
func layerOf(pkg string) int {
	for dir := pkg; dir != "."; dir = path.Dir(dir) {
		if n := slices.IndexFunc(layers, func(row []string) bool { return slices.Contains(row, dir) }); n >= 0 {
			return n
		}
	}
	return -1
}

func TestNoImportRunsUpALayer(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, root+"/...").Output()
	require.NoError(t, err)
	require.Contains(t, string(out), module+"mapreduce ")
	for line := range strings.Lines(string(out)) {
		imports := strings.Fields(line)
		pkg := strings.TrimPrefix(imports[0], module)
		assert.GreaterOrEqual(t, layerOf(pkg), 0, "%s is in no layer", pkg)
		for _, imported := range imports[1:] {
			if own, ok := strings.CutPrefix(imported, module); ok {
				assert.GreaterOrEqual(t, layerOf(own), layerOf(pkg), "%s imports %s, which is above it", pkg, own)
			}
		}
	}
}

func TestInternalHasFewFolders(t *testing.T) {
	folders, err := os.ReadDir(root + "/internal")
	require.NoError(t, err)
	assert.LessOrEqual(t, len(folders), 12)
}
