package hadoop

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/files/plan"
	"github.com/sluice/sluice/internal/files/storage"
)

// What needs Hadoop is tested in internal/testing/clustertest.

func TestPack(t *testing.T) {
	split := func(path string, size int64, source int) plan.Split {
		return plan.Split{Split: storage.Split{File: storage.File{Path: path, Size: size}, End: size}, From: source}
	}
	for name, c := range map[string]struct {
		splits []plan.Split
		want   []int
	}{
		"nothing":             {nil, []int{0}},
		"small files share":   {[]plan.Split{split("a", 40, 0), split("b", 40, 0), split("c", 30, 0), split("d", 30, 0)}, []int{3, 1}},
		"whole splits do not": {[]plan.Split{split("a", 80, 0), split("b", 80, 0)}, []int{1, 1}},
		"nor do sources":      {[]plan.Split{split("a", 1, 0), split("b", 1, 1)}, []int{1, 1}},
		"compressed is more":  {[]plan.Split{split("a.gz", 25, 0), split("b.gz", 25, 0)}, []int{1, 1}},
	} {
		var got []int
		for i, a := range pack(c.splits, 100, nil, true) {
			assert.Equal(t, i, a.Number)
			got = append(got, len(a.Pieces))
		}
		assert.Equal(t, c.want, got, name)
	}
}

func TestShellWordsStayText(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip(err)
	}
	words := []string{"", "a b", "it's", `"`, "$(echo x)", "`y`", "${z}", "*", "~", "a\nb", `\`, "é", "-x", ";", "#"}
	out, err := exec.Command("sh", "-c", shellWords(append([]string{"printf", "%s|"}, words...))).Output()
	require.NoError(t, err)
	assert.Equal(t, strings.Join(words, "|")+"|", string(out))
}

func TestMayHold(t *testing.T) {
	for glob, want := range map[string]bool{
		"s3a://b/logs/out": true, "s3a://b/logs/out/part-0": true, "s3a://b/*/o*/x": true,
		"s3a://b/logs": false, "s3a://b/logs/output": false, "s3a://c/logs/out": false, "/logs/out": false,
	} {
		assert.Equal(t, want, mayHold("s3a://b/logs/out", glob), glob)
	}
}

func TestFindFollowsALinkToADistribution(t *testing.T) {
	root := t.TempDir()
	for name, text := range map[string]string{
		"lib/hadoop/bin/hadoop":                             "",
		"lib/hadoop/etc/hadoop/mapred-site.xml":             "<configuration><property><name>mapreduce.framework.name</name><value> yarn </value></property></configuration>",
		"lib/hadoop-mapreduce/hadoop-streaming-sources.jar": "",
		"lib/hadoop-mapreduce/hadoop-streaming.jar":         "",
	} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(root, name), []byte(text), 0o755))
	}
	require.NoError(t, os.Symlink("lib/hadoop/bin/hadoop", filepath.Join(root, "hadoop")))
	t.Setenv("PATH", root)
	t.Setenv("HADOOP_HOME", "")
	t.Setenv("HADOOP_CONF_DIR", "")
	h, err := find(Engine{}, nil)
	require.NoError(t, err)
	assert.True(t, strings.HasSuffix(h.jar, "/lib/hadoop-mapreduce/hadoop-streaming.jar"), h.jar)
	assert.False(t, h.local)
}

func TestABinaryOlderThanItsSourceIsNotRebuilt(t *testing.T) {
	dir := t.TempDir()
	b, source := binary{path: filepath.Join(dir, "prog")}, filepath.Join(dir, "main.go")
	require.NoError(t, os.WriteFile(source, nil, 0o644))
	require.NoError(t, os.WriteFile(b.path, nil, 0o755))
	require.NoError(t, b.checkCurrent(source+"\n"))
	require.NoError(t, os.Chtimes(source, time.Time{}, time.Now().Add(time.Minute)))
	assert.ErrorContains(t, b.checkCurrent(source+"\n"), "main.go has changed")
}
