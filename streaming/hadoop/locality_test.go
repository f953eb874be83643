package hadoop

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sluice/sluice/internal/files/plan"
	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/hadoop/conf"
	"github.com/sluice/sluice/internal/hadoop/contract"
	"github.com/sluice/sluice/internal/testing/devhadoop"
	"github.com/sluice/sluice/internal/testing/hadooptest"
	"github.com/sluice/sluice/internal/testing/seeded"
	"github.com/sluice/sluice/internal/testing/testjob"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/streaming/hdfs"
)

// tasksOf plans files, each given as the hosts of its blocks, a letter a host.
func tasksOf(block, size int64, inOrder bool, files ...[]string) (placement, []contract.Assignment) {
	where, splits := placement{}, []plan.Split(nil)
	for i, blocks := range files {
		f := storage.File{Path: fmt.Sprint("/", i)}
		for _, hosts := range blocks {
			where[f.Path] = append(where[f.Path], hdfs.Block{Start: f.Size, End: f.Size + block, Hosts: strings.Split(hosts, "")})
			f.Size += block
		}
		for _, s := range where.cut(f, mapreduce.ByLine, size) {
			splits = append(splits, plan.Split{Split: s})
		}
	}
	return where, pack(splits, size, where, inOrder)
}

func TestTasksFollowBlocks(t *testing.T) {
	for _, tc := range []struct {
		name        string
		block, size int64
		inOrder     bool
		files       [][]string
		want        string
	}{
		{"one copy", 128, 256, false, [][]string{{"a", "b", "a", "c", "a", "b"}}, "a[0 2] a[4] b[1 5] c[3]"},
		{"only neighbours", 128, 256, true, [][]string{{"a", "b", "b", "b", "a"}}, "a[0] b[1 2] b[3] a[4]"},
		{"copies spread the load", 128, 256, false, [][]string{{"ab", "ac", "ab", "ac"}}, "a[0 3] ac[1] ab[2]"},
		{"a host in common", 128, 256, true, [][]string{{"ab", "bc", "ac", "ca"}}, "b[0 1] ac[2 3]"},
		{"blocks larger than tasks", 512, 256, false, [][]string{{"a", "b"}}, "a[0] a[1] b[2] b[3]"},
		{"little input is one task", 10, 256, false, [][]string{{"a"}, {"b"}, {"a"}}, "a[0 1 2]"},
		{"small files in order", 10, 256, true, [][]string{{"a"}, {"b"}, {"a"}, {"c"}, {"b"}, {"a"}}, "a[0 1 2 3 4 5]"},
		{"tiny blocks are not followed", 4, 256, false, [][]string{{"a", "b", "a"}}, "a[0]"},
	} {
		where, tasks := tasksOf(tc.block, tc.size, tc.inOrder, tc.files...)
		var got []string
		for _, a := range tasks {
			var splits []storage.Split
			var numbers []int
			for _, p := range a.Pieces {
				splits, numbers = append(splits, p.Split), append(numbers, p.Number)
			}
			got = append(got, fmt.Sprintf("%s%v", strings.Join(where.hosts(splits...), ""), numbers))
		}
		assert.Equal(t, tc.want, strings.Join(got, " "), tc.name)
	}
}

func TestEveryByteHasOneTask(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		files := rapid.SliceOfN(rapid.SliceOfN(rapid.SampledFrom([]string{"", "a", "b", "ab", "bc"}), 1, 9), 1, 5).Draw(t, "files")
		inOrder := rapid.Bool().Draw(t, "inOrder")
		_, tasks := tasksOf(rapid.Int64Range(1, 300).Draw(t, "block"), rapid.Int64Range(20, 600).Draw(t, "size"), inOrder, files...)
		var pieces []contract.Piece
		for _, a := range tasks {
			pieces = append(pieces, a.Pieces...)
		}
		if !inOrder {
			slices.SortFunc(pieces, func(a, b contract.Piece) int { return a.Number - b.Number })
		}
		file, next := 0, int64(0)
		for i, p := range pieces {
			require.Equal(t, fmt.Sprint(i, " /", file, " ", next), fmt.Sprint(p.Number, " ", p.Path, " ", p.Start))
			if next = p.End; next == math.MaxInt64 {
				file, next = file+1, 0
			}
		}
		require.Len(t, files, file)
	})
}

func TestContainersHaveRoomForWhatIsReserved(t *testing.T) {
	const size, options = "mapreduce.map.memory.mb", "mapreduce.map.java.opts"
	for _, tc := range []struct {
		name                  string
		site, given           conf.Site
		wantSize, wantOptions string
	}{
		{"Hadoop's defaults", conf.Site{}, nil, "1822", leanJVM + " -Xmx820m"},
		{"no check", conf.Site{"yarn.nodemanager.vmem-check-enabled": "false"}, nil, "", ""},
		{"large containers", conf.Site{size: "4096", options: "-Xmx1g -Dx -Xmx3g"}, nil, "", leanJVM + " -Xmx1g -Dx -Xmx3g"},
		{"sized by the heap", conf.Site{"mapred.child.java.opts": "-Xmx4g"}, nil, "", leanJVM + " -Xmx4g"},
		{"a wide ratio", conf.Site{"yarn.nodemanager.vmem-pmem-ratio": "5"}, nil, "", leanJVM + " -Xmx820m"},
		{"the largest container", conf.Site{"yarn.scheduler.maximum-allocation-mb": "1536"}, nil, "1536", leanJVM + " -Xmx820m"},
		{"the user's size", conf.Site{size: "500"}, conf.Site{size: "500"}, "", leanJVM + " -Xmx400m"},
	} {
		got := addressSpace(tc.site, tc.given, 0)
		assert.Equal(t, [2]string{tc.wantSize, tc.wantOptions}, [2]string{got[size], got[options]}, tc.name)
	}
}

// Compilers number a class's constants in different ways, so the code is compared as text.
func TestHeavyEmbeddedClassMatchesItsSource(t *testing.T) {
	testjob.Heavy(t)
	var oldestAPI []string
	for _, name := range []string{"common", "annotations", "mapreduce-client-core"} {
		oldestAPI = append(oldestAPI, "org.apache.hadoop:hadoop-"+name+":2.10.2")
	}
	jdk := func(tool string, args ...string) string {
		out, err := exec.Command(tool, append(strings.Fields(strings.ReplaceAll(" "+devhadoop.QuickJVM, " -", " -J-")), args...)...).CombinedOutput()
		require.NoError(t, err, "%s", out)
		return regexp.MustCompile(`#[\d, ]+`).ReplaceAllString(string(out), "")
	}
	dir := t.TempDir()
	jdk("javac", "--release", "8", "-proc:none", "-g:none", "-cp", hadooptest.Jars(t, oldestAPI...), "-d", dir, "java/sluice/Assignments.java")
	embedded := filepath.Join(t.TempDir(), "Assignments.class")
	require.NoError(t, os.WriteFile(embedded, assignmentsClass, 0o666))
	want := jdk("javap", "-c", "-p", filepath.Join(dir, "sluice", "Assignments.class"))
	require.Contains(t, want, "getSplits")
	assert.Equal(t, want, jdk("javap", "-c", "-p", embedded), "run go generate")
	assert.EqualValues(t, 52, assignmentsClass[7], "the version of Java 8's class files")
}
