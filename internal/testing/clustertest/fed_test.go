package clustertest

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/snappy"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/testjob"
)

// view is a folder of the local disk under a name that only Hadoop can open.
const view = "viewfs://disk/data"

// viewOf gives the options under which dir is view, and has blocks of 1,000 bytes.
func viewOf(dir string) []string {
	return []string{"-D=fs.viewfs.mounttable.disk.link./data=file://" + dir, "-D=fs.local.block.size=1000", splitsOf(1000)}
}

func numbers(prefix string, n int) string {
	return lines(n, func(i int, _ *rand.Rand) string { return fmt.Sprint(prefix, i) })
}

func TestHeavyFedMappersSkipHiddenFoldersAndKeepTheOrder(t *testing.T) {
	testjob.Heavy(t)
	for name, c := range map[string]struct{ last, hidden string }{
		"files are named": {"g/c/part.gz", "g/_tmp/part.gz"}, // on which Hadoop would fail
		"tasks skip":      {"g/c/part,é.gz", "g/_tmp/part"},  // since Hadoop cannot be given a comma
	} {
		t.Run(name, func(t *testing.T) {
			h, p := onLocalRunner(t, probe)
			dir := Write(t, h, t.TempDir(), map[string]string{
				"g/a/part": "file\n", "g/b/part": numbers("b", 700), c.last: numbers("c", 900) + "file\n", "g/.hive-staging/part": "junk\n", "g/_tmp/other": "",
			})
			require.NoError(t, os.WriteFile(dir+"/"+c.hidden, []byte("panic\n"), 0o666))
			o := p.Must(t, append([]string{"submit", "obey", "-input", view + "/g/*/part*", "-output", "out"}, viewOf(dir)...)...)
			p.Must(t, "run", "obey", "-input", dir+"/g/*/part*", "-output", "ran")
			same(t, tablesOf(t, h, p.Dir+"/ran"), tablesOf(t, h, p.Dir+"/out"))
			assert.Len(t, names(t, h, p.Dir+"/out"), 1+1+4+1)
			assert.NotContains(t, o.Stderr, "copying")
		})
	}
}

// Hadoop numbers tasks from the largest split down.
func TestHeavyMappersKeepTheOrderOnForeignStorage(t *testing.T) {
	testjob.Heavy(t)
	for _, name := range []string{"assigned", "fed"} {
		t.Run(name, func(t *testing.T) {
			h, p, web := besideHDFS(t, probe)
			in := Write(t, h, t.TempDir(), map[string]string{"a": numbers("a", 200), "b" + strings.Repeat("x", 99): numbers("b", 210), "c": numbers("c", 220)})
			out := Folder(h)
			p.Must(t, slices.Concat([]string{"submit", "obey", localRunner, "-input", map[string]string{"assigned": in, "fed": view}[name], "-output", web(out)}, viewOf(in))...)
			same(t, map[string]string{"_SUCCESS": "", "part-00000": numbers("a", 200), "part-00001": numbers("b", 210), "part-00002": numbers("c", 220)}, Read(t, h, out))
		})
	}
}

// cutOff holds files whose end is missing, and which Hadoop reads without a word.
func cutOff() map[string][]byte {
	var blocks []byte
	for _, text := range []string{"one\n", "two\n"} {
		block := snappy.Encode(nil, []byte(text))
		blocks = append(binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(blocks, uint32(len(text))), uint32(len(block))), block...)
	}
	return map[string][]byte{"a.snappy": blocks[:len(blocks)-3], "a.bz2": []byte("BZh9"), "a.lzo": bytes.Repeat([]byte("raw\n"), 9)}
}

func TestHeavyFedInputIsRefusedWhereRunRefusesIt(t *testing.T) {
	testjob.Heavy(t)
	dir := testjob.Write(t, map[string]string{"_hidden": "a\n", "g/_tmp/part": "a\n"})
	for name, data := range cutOff() {
		require.NoError(t, os.WriteFile(dir+"/"+name, data, 0o666))
	}
	for input, want := range map[string]string{
		"a.snappy": "is cut off", "a.bz2": "is cut off", "a.lzo": "cannot read LZO", "_hidden": "start with _", "g/*/part": "start with _",
	} {
		t.Run(input, func(t *testing.T) {
			h, p := onLocalRunner(t, probe)
			assert.Contains(t, p.Try(t, "run", "obey", "-input", dir+"/"+input).Stderr, want)
			assert.Contains(t, p.Try(t, append([]string{"submit", "obey", "-input", view + "/" + input, "-output", "out"}, viewOf(dir)...)...).Stderr, want)
			assert.NoDirExists(t, p.Dir+"/out")
			if strings.HasPrefix(input, "a.") {
				log, err := h.Command(t, "jar", h.StreamingJar, "-D", "stream.map.output=keyonlytext", "-numReduceTasks", "0",
					"-input", dir+"/"+input, "-output", "out", "-mapper", p.Path+" map obey").CombinedOutput()
				assert.Error(t, err)
				assert.Contains(t, string(log), want, "a hand-typed command")
			}
		})
	}
}
