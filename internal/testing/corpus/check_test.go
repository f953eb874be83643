package corpus

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/testjob"
)

func TestCheck(t *testing.T) {
	if testing.Short() {
		t.Skip("builds a binary, which -short leaves out")
	}
	prog := filepath.Join(t.TempDir(), "prog")
	out, err := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-o", prog, "./prog").CombinedOutput()
	require.NoError(t, err, "%s", out)

	// Other checks catch these too.
	causes := map[string]string{
		"package-variable-to-the-reducer": "A package variable", "mean-of-means": "the combiner changes",
		"package-level-hash-seed": "A hash seed", "local-time-zone": "local time zone",
		"environment-variable": "an environment variable", "file-on-the-laptop": "a relative path",
		"fold-that-adds-one": "given to Aggregate", "fold-that-averages": "given to Aggregate", "answers-in-sorted-order": "an answer of Lookup",
		"misspelt-column": "no column", "flow-first-price": "order of values", "flow-top-shop": "state across keys", "skip-the-first-line": "state across records",
	}
	varying := map[string]string{"sample-with-a-seed-for-each-task": "", "ids-from-the-partition": "", "misra-gries": "", "deviation-of-unix-times": "", "sampling-flow": "sample"}
	for _, e := range All() {
		name := e.Job.Name()
		if e.Net == Check {
			causes[name] = e.Cause
		}
		if cause := causes[name]; cause != "" || e.Net == "" {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				dir, tmp := testjob.Write(t, map[string]string{"in": e.Input, "closed.txt": "east"}), t.TempDir()
				cmd := exec.CommandContext(t.Context(), prog, "check", name)
				for _, source := range e.Sources {
					cmd.Args = append(cmd.Args, "-"+source, "in")
				}
				if e.Sources == nil {
					cmd.Args = append(cmd.Args, "-input", "in")
				}
				if step, varies := varying[name]; varies {
					cmd.Args = append(cmd.Args, "-may-vary", cmp.Or(step, name))
				}
				cmd.Dir, cmd.Env = dir, append(os.Environ(), "CLOSED_SHOP=north", "TZ=UTC", "TMPDIR="+tmp)
				out, err := cmd.CombinedOutput()
				assert.Equal(t, cause != "", err != nil, "%s", out)
				assert.Contains(t, string(out), cmp.Or(cause, "passed"))
				assert.Contains(t, string(out), "running its code several times")
				assert.Len(t, testjob.Read(t, dir, ""), 2)
				assert.Empty(t, testjob.Read(t, tmp, ""))
			})
		}
	}
}
