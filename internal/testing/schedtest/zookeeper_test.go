//go:build unix

package schedtest

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/clustertest"
	"github.com/sluice/sluice/internal/testing/devhadoop"
	"github.com/sluice/sluice/internal/testing/hadooptest"
	"github.com/sluice/sluice/internal/testing/testjob"
)

type zookeeper struct {
	*zk.Conn
	url    string
	server *os.Process
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	require.Eventually(t, done, 2*time.Minute, 20*time.Millisecond, what)
}

// startZooKeeper starts a server whose sessions last for less than the client asks.
func startZooKeeper(t *testing.T) zookeeper {
	testjob.Heavy(t)
	t.Parallel()
	free, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, free.Close())
	config := testjob.Write(t, files{"zoo.cfg": fmt.Sprintf(
		"dataDir=%s\nclientPort=%d\nclientPortAddress=127.0.0.1\nadmin.enableServer=false\ntickTime=500\nmaxSessionTimeout=9000\nforceSync=no\n",
		t.TempDir(), free.Addr().(*net.TCPAddr).Port)})
	cmd := exec.CommandContext(t.Context(), "java", append(strings.Fields(devhadoop.QuickJVM),
		"-cp", hadooptest.Jars(t, zookeeperJars...), "org.apache.zookeeper.server.ZooKeeperServerMain", config+"/zoo.cfg")...)
	cmd.Stderr = t.Output()
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	conn, _, err := zk.Connect([]string{free.Addr().String()}, time.Minute, zk.WithLogger(log.New(io.Discard, "", 0)))
	require.NoError(t, err)
	t.Cleanup(conn.Close)
	eventually(t, "the server starts", func() bool { return conn.State() == zk.StateHasSession })
	return zookeeper{conn, "zk://" + free.Addr().String(), cmd.Process}
}

// set takes nodes and values in turn.
func (z zookeeper) set(t *testing.T, nodes ...string) {
	t.Helper()
	for pair := range slices.Chunk(nodes, 2) {
		_, err := z.Set(pair[0], []byte(pair[1]), -1)
		if errors.Is(err, zk.ErrNoNode) {
			_, err = z.Create(pair[0], []byte(pair[1]), 0, zk.WorldACL(zk.PermAll))
		}
		require.NoError(t, err)
	}
}

// inRoom waits until n processes have come to the folder room, and gives their ids.
func inRoom(t *testing.T, room string, n int) (pids []string) {
	t.Helper()
	eventually(t, fmt.Sprint(n, " have come"), func() bool {
		entries, _ := os.ReadDir(room)
		pids = nil
		for _, entry := range entries {
			pids = append(pids, entry.Name())
		}
		return len(pids) == n
	})
	return pids
}

func TestHeavyAValueChangedInMidJobReachesNoTask(t *testing.T) {
	testjob.Heavy(t)
	t.Parallel()
	for _, verb := range []string{"run", "submit"} {
		t.Run(verb, func(t *testing.T) {
			z, room := startZooKeeper(t), t.TempDir()
			p := probe(t, files{"in/a": "await " + room + "\n", "in/b": "x\n"}).With(hadooptest.Local(t).Env()...)
			z.set(t, "/params", "", "/params/rate", "1", "/words", "old")
			args := []string{"settings", "-input", "in", "-output", "out", "-params", z.url + "/params", "-words", z.url + "/words"}
			running := p.Start(t, nil, append([]string{verb}, args...)...)
			inRoom(t, room, 1)
			z.set(t, "/params/rate", "2", "/words", "new")
			require.NoError(t, os.Rename(room, t.TempDir()+"/gone"))
			o := running.End(t)
			require.Zero(t, o.Code, o.Stderr)
			assert.Subset(t, result(t, p.Dir+"/out"), files{"first/part-00000": "1 old\t2\n", "second/part-00000": "1 old\t2\n"})

			args = append([]string{"run"}, args...)
			assert.Contains(t, p.Must(t, append(args, "-dry-run")...).Stdout, "would run: parameter rate changed, side file words "+z.url+"/words changed")
			p.Must(t, args...)
			assert.Equal(t, "2 new\t2\n", result(t, p.Dir+"/out")["second/part-00000"])
			assert.NotContains(t, p.Must(t, append(args, "-dry-run")...).Stdout, "would run")
			z.set(t, "/params/typo", "1")
			assert.Contains(t, p.Try(t, args...).Stderr, `there is no parameter "typo"`)
			z.set(t, "/params", `{"rate": 3}`)
			assert.Contains(t, p.Try(t, args...).Stderr, "it holds JSON and has children too")
		})
	}
}

const queue = "/sluice/limits/heavy%2F1%2E0"

func (z zookeeper) hold(t *testing.T, room string) *clustertest.Running {
	return probe(t, nil).Start(t, nil, "run", "limited", "-output", "out", "-room", room, "-limits", z.url+"/sluice/limits")
}

func TestHeavyALimitHoldsAcrossProcesses(t *testing.T) {
	z, room := startZooKeeper(t), t.TempDir()
	runs := map[string]*clustertest.Running{}
	for range 5 {
		r := z.hold(t, room)
		runs[strconv.Itoa(r.Process.Pid)] = r
	}
	eventually(t, "all have asked", func() bool { names, _, _ := z.Children(queue); return len(names) == 5 })
	killed := inRoom(t, room, 2)[0]
	require.NoError(t, runs[killed].Process.Kill())
	runs[killed].End(t)
	require.NoError(t, os.Remove(room+"/"+killed))
	for left := 4; left > 0; left-- { // a third in the room would fail
		pid := inRoom(t, room, min(left, 2))[0]
		require.NoError(t, os.Remove(room+"/"+pid))
		o := runs[pid].End(t)
		require.Zero(t, o.Code, o.Stderr)
	}
	names, _, err := z.Children(queue)
	require.NoError(t, err)
	assert.Empty(t, names)
}

func TestHeavyAStepThatLosesItsPlaceIsStopped(t *testing.T) {
	z, room := startZooKeeper(t), t.TempDir()
	stopped := func(why string, lose func()) {
		r := z.hold(t, room)
		inRoom(t, room, 1)
		lose()
		o := r.End(t)
		assert.Equal(t, 1, o.Code)
		assert.Regexp(t, `it lost its place of kind "heavy/1.0" in zk://.*: `+why, o.Stderr)
		assert.NoDirExists(t, r.Dir+"/out/hold")
	}
	stopped("its session expired, or its node was removed", func() {
		names, _, err := z.Children(queue)
		require.NoError(t, err)
		require.NoError(t, z.Delete(queue+"/"+names[0], -1))
	})

	ahead := []string{queue + "/a-0", queue + "/b-0"}
	z.set(t, ahead[0], "", ahead[1], "")
	waiting := z.hold(t, room)
	var names []string
	eventually(t, "it has asked", func() bool { names, _, _ = z.Children(queue); return len(names) == 3 })
	for _, name := range slices.Sorted(slices.Values(names)) { // its own, in upper case, goes first
		require.NoError(t, z.Delete(queue+"/"+name, -1))
	}
	assert.Regexp(t, `waiting for a place of kind "heavy/1.0" in \S+ its session expired`, waiting.End(t).Stderr)

	stopped("no answer from ZooKeeper", func() { require.NoError(t, z.server.Signal(syscall.SIGSTOP)) })

	down := "no answer from ZooKeeper at " + strings.TrimPrefix(z.url, "zk://") + " in 5s"
	assert.Contains(t, z.hold(t, room).End(t).Stderr, down)
	require.NoError(t, z.server.Kill())
	assert.Contains(t, probe(t, nil).Try(t, "run", "repeat", "-input", ".", "-params", z.url+"/params").Stderr, down)
}
