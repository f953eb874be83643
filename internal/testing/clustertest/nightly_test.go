//go:build unix

package clustertest

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/testing/hadooptest"
	"github.com/sluice/sluice/internal/testing/testjob"
)

// nightly runs examples/clickstream on one kind of storage, with one engine.
type nightly struct {
	*testing.T
	h         *hadooptest.Hadoop
	p         Program
	verb, dir string
	days      int
}

var tables = []string{"sessions", "rejects", "summary"}

func day(n int) string { return fmt.Sprintf("dt=2027-01-%02d", n) }

func click(day, id, customer, cents int) string {
	return fmt.Sprintf(`{"id":"e%d","time":"2027-01-%02dT09:%02d:00Z","customer":%d,"page":"/","cents":%d}`+"\n", id, day, id%60, customer, cents)
}

// deliver puts a file of events in place of any of that name.
func (n nightly) deliver(d int, name, text string) {
	name = fmt.Sprintf("events/%s/hour=09/%s.jsonl.gz", day(d), name)
	require.NoError(n, Storage(n, n.h).RemoveAll(n.Context(), storage.Join(n.dir, name)))
	Write(n, n.h, n.dir, map[string]string{name: text})
}

func (n nightly) args(verb, output string) []string {
	customers, err := filepath.Abs("../../../examples/clickstream/testdata/customers.parquet")
	require.NoError(n, err)
	return []string{
		verb, "-input", n.dir + "/events", "-customers", customers, "-output", output,
		"-partition", fmt.Sprintf("%s..2027-01-%02d", day(1), n.days),
	}
}

func (n nightly) backfill() []string { return n.args(n.verb, n.dir+"/warehouse") }

// readable gives the data of each folder TABLE/dt=DAY that Sluice does not refuse to read.
func (n nightly) readable(output string) (data map[string]string, written map[string]time.Time) {
	data, written = map[string]string{}, map[string]time.Time{}
	store := Storage(n, n.h)
	for d := 1; d <= n.days; d++ {
		for _, table := range tables {
			folder := table + "/" + day(d)
			files, err := storage.List(n.Context(), store, []string{output + "/" + folder})
			if errors.Is(err, storage.ErrUnfinished) {
				continue
			}
			require.NoError(n, err)
			require.Len(n, files, 1, folder)
			text, err := storage.ReadFile(n.Context(), store, files[0].Path)
			require.NoError(n, err)
			data[folder], written[folder] = string(text), files[0].ModTime
		}
	}
	return data, written
}

// afresh is what one run on today's input writes to an empty folder.
func (n nightly) afresh() map[string]string {
	out := n.TempDir() + "/out"
	n.p.Must(n, n.args("run", out)...)
	data, _ := n.readable(out)
	return data
}

func (n nightly) check(kills int) {
	out := n.dir + "/warehouse"
	for d := 1; d <= n.days; d++ {
		n.deliver(d, "first", click(d, 1, 1, 100)+click(d, 2, 2, 200)+click(d, 3, 1, -300))
	}
	n.p.Must(n, n.backfill()...)
	_, before := n.readable(out)

	// Late data comes for the second day, and its only reject is mended.
	n.deliver(2, "late", click(2, 4, 2, 400))
	n.deliver(2, "first", click(2, 1, 1, 100)+click(2, 2, 2, 200)+click(2, 3, 1, 300))
	start := time.Now()
	n.p.Must(n, n.backfill()...)
	span := time.Since(start)
	old, after := n.readable(out)
	for folder := range before {
		assert.Equal(n, !strings.HasSuffix(folder, day(2)), before[folder].Equal(after[folder]), "whether %s is untouched", folder)
	}
	require.Equal(n, n.afresh(), old)
	assert.Empty(n, shellOut(n, n.p, "head", "-output", out, "-step", "rejects", "-partition", day(2)))
	assert.Contains(n, shellOut(n, n.p, "head", "-output", out, "-step", "rejects", "-partition", day(1)), "negative amount")

	random := rand.New(rand.NewPCG(3, 3))
	for round := 5; kills > 0; round++ {
		d := 1 + random.IntN(n.days)
		n.deliver(d, "late", click(d, round, 1, round)+click(d, round+1, 9, round))
		fresh := n.afresh()
		running := n.p.Start(n, nil, n.backfill()...)
		time.Sleep(time.Duration(random.Int64N(int64(span))))
		_ = running.Process.Signal(syscall.SIGKILL) // it may have ended
		if running.Wait() != nil {
			kills--
		} else {
			span -= span / 4
		}
		left, _ := n.readable(out)
		matches := func(want map[string]string) bool {
			for folder, data := range left {
				if want[folder] != data {
					return false
				}
			}
			return true
		}
		require.True(n, matches(old) || matches(fresh), "a day is neither old nor new")
		n.p.Must(n, n.backfill()...)
		old, _ = n.readable(out)
		require.Equal(n, fresh, old)
	}
}

func shellOut(t testing.TB, p Program, args ...string) string {
	cmd := exec.CommandContext(t.Context(), p.Path, args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), p.Env...), t.Output()
	out, err := cmd.Output()
	require.NoError(t, err)
	return string(out)
}

func TestTheNightlyPipelineOnDisk(t *testing.T) {
	h, p := onLocalRunner(t, "examples/clickstream")
	nightly{t, h, p, "run", t.TempDir(), 7}.check(50)
}

func TestHeavyNightlyPipelineOnHDFS(t *testing.T) {
	testjob.Heavy(t)
	h, p, _ := besideHDFS(t, "examples/clickstream")
	nightly{t, h, p, "run", Folder(h), 7}.check(50)
}

// Each day takes two jobs of about 20 seconds here, so there are fewer days and kills.
func TestHeavyNightlyPipelineOnYARN(t *testing.T) {
	testjob.Heavy(t)
	h, p := onYARN(t, "examples/clickstream")
	nightly{t, h, p, "submit", Folder(h), 2}.check(2)
}
