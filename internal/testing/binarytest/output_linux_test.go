package binarytest

import (
	"encoding/binary"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/sluice/sluice/internal/testing/testjob"
)

// daysProbe has the job days, which reads lines of a day and a user, and writes
// a folder for each day.
const daysProbe = "internal/testing/clustertest/probe"

func visits(days, user int) string {
	var text strings.Builder
	for day := range days {
		fmt.Fprintf(&text, "%04d %d\n", day, user)
	}
	return text.String()
}

// A copy of a mounted image holds what a power cut would leave.
func TestAnOutputSurvivesAPowerCut(t *testing.T) {
	p := build(t, daysProbe)
	const mount = "truncate -s 64M disk; mkfs.ext4 -q -N 8000 disk; mkdir -p live after; mount -o loop disk live"
	if _, _, err := shell(t, p, fmt.Sprintf("cd %s; unshare -m sh -ec '%s'", t.TempDir(), mount)); err != nil {
		t.Skip("cannot mount a disk image")
	}
	for _, c := range []struct {
		flag string
		days int
	}{{"-overwrite", 3}, {"-replace-folders", 3}, {"-overwrite", 400}, {"-replace-folders", 400}} {
		in := testjob.Write(t, files{"old": visits(c.days, 1), "new": visits(c.days, 2)})
		// Syncing any file commits the renames, as the file system does every five seconds.
		stdout, stderr, err := shell(t, p, fmt.Sprintf(`cd %s; unshare -m sh -ec '%s
			$PROG run days -input %s/old -output live/out; sync -f live
			$PROG run days -input %[3]s/new -output live/out %s; touch live/other; sync live/other
			cp disk cut; mount -o loop cut after; cat after/out/_SUCCESS after/out/*/part*'`, t.TempDir(), mount, in, c.flag))
		require.NoError(t, err, stderr)
		assert.Equal(t, c.days, strings.Count(stdout, "2\t"), c)
	}
}

func TestAKilledCommitIsNotReadAndIsFinishedByTheNextRun(t *testing.T) {
	const days = 1000
	p, in := build(t, daysProbe), testjob.Write(t, files{"old": visits(days, 1), "new": visits(days, 2), "other": "other 3\n"})
	out := filepath.Join(t.TempDir(), "out")
	args := func(input string) []string {
		return []string{"run", "days", "-input", in + "/" + input, "-output", out, "-replace-folders"}
	}
	replaced := func(day int) bool {
		text, _ := os.ReadFile(fmt.Sprintf("%s/dt=%04d/part-00000", out, day))
		return strings.HasPrefix(string(text), "2")
	}
	for mixed := false; !mixed; mixed = !replaced(days - 1) {
		p.Must(t, args("old")...)
		running := p.Start(t, nil, args("new")...)
		for !replaced(0) && !exited(running.Process.Pid) {
			continue
		}
		require.NoError(t, running.Process.Kill())
		_ = running.Wait()
		require.True(t, replaced(0))
	}
	assert.NoFileExists(t, out+"/_SUCCESS")
	for _, input := range []string{out, out + "/dt=0001", filepath.Dir(out)} {
		o := p.Try(t, "run", "days", "-input", input, "-output", t.TempDir())
		assert.Equal(t, 1, o.Code)
		assert.Contains(t, o.Stderr, "a commit to it is unfinished")
	}
	o := build(t, "examples/movies").Try(t, "run", "years", "-input", in+"/other", "-movies", out+"/dt=0001/part-00000")
	assert.Contains(t, o.Stderr, "a commit to it is unfinished")

	p.Must(t, args("other")...)
	assert.True(t, replaced(days-1))
	assert.Len(t, testjob.Read(t, out, ""), days+2)
	assert.Equal(t, []string{"out"}, entries(t, filepath.Dir(out)))
}

// exited does not reap the process.
func exited(pid int) bool {
	var info unix.Siginfo
	return unix.Waitid(unix.P_PID, pid, &info, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil) != nil || info.Signo != 0
}

func TestBadRecordsAppearOnceAndNameTheirFile(t *testing.T) {
	p, out := build(t, daysProbe), filepath.Join(t.TempDir(), "out")
	in := testjob.Write(t, files{"mon/hour=03/0": "mon 1\ntorn\ntorn\n", "tue/hour=03/0": "tue 1\ntorn\n"})
	for day := range strings.FieldsSeq("mon tue tue mon tue") {
		p.Must(t, "run", "days", "-input", in+"/"+day, "-output", out, "-replace-folders", "-max-bad", "10")
	}
	var found []string
	for line := range strings.Lines(strings.Join(slices.Collect(maps.Values(testjob.Read(t, out+"/_bad", ""))), "")) {
		found = append(found, strings.Join(strings.Split(line, "\t")[:2], " "))
	}
	assert.ElementsMatch(t, []string{in + "/mon/hour=03/0 line 2", in + "/mon/hour=03/0 line 3", in + "/tue/hour=03/0 line 2"}, found)
}

// acl lets the owner do anything and one other user read, as the kernel stores it.
func acl(user uint32) []byte {
	const none = 1<<32 - 1
	data, _ := binary.Append([]byte{2, 0, 0, 0}, binary.LittleEndian, []struct {
		Tag, Perm uint16
		ID        uint32
	}{{0x01, 7, none}, {0x02, 5, user}, {0x04, 0, none}, {0x10, 5, none}, {0x20, 0, none}})
	return data
}

func TestAnOutputKeepsItsProtection(t *testing.T) {
	p, in := build(t, daysProbe), testjob.Write(t, files{"in": "a 1\nb 1\n"})
	names := []string{"system.posix_acl_access", "system.posix_acl_default", "user.class"}
	describe := func(path string) string {
		text, err := exec.Command("stat", "-c", "%n %a %u %g", path).Output()
		require.NoError(t, err)
		for _, name := range names {
			value := make([]byte, 100)
			n, _ := unix.Getxattr(path, name, value)
			text = fmt.Appendf(text, "%s=%q\n", name, value[:max(n, 0)])
		}
		return string(text)
	}
	for _, flag := range []string{"-overwrite", "-replace-folders"} {
		out := filepath.Join(t.TempDir(), "out")
		args := []string{"run", "days", "-input", in, "-output", out, flag}
		p.Must(t, args...)
		for i, value := range [][]byte{acl(1234), acl(1234), []byte("secret")} {
			if err := unix.Setxattr(out, names[i], value, 0); err != nil {
				t.Skip("the file system lacks ", names[i])
			}
		}
		require.NoError(t, unix.Setxattr(out+"/dt=a", names[0], acl(4321), 0))
		require.NoError(t, os.Chmod(out+"/dt=b", 0o700))
		_ = os.Chown(out, 77, 88) // only root may
		all := func() string { return describe(out) + describe(out+"/dt=a") + describe(out+"/dt=b") }
		before := all()
		p.Must(t, args...)
		assert.Equal(t, before, all(), flag)
		assert.Contains(t, describe(out+"/dt=a/part-00000"), `\xd2\x04`, "a new file gets the default ACL")
	}
}
