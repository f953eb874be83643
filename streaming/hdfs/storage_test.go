package hdfs_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/devhadoop"
	"github.com/sluice/sluice/internal/testing/hadooptest"
	"github.com/sluice/sluice/mapreduce/storagetest"
	"github.com/sluice/sluice/streaming/hdfs"
)

func TestSeveralBlocks(t *testing.T) {
	s, dir := onHDFS(t, nil)
	name, data := dir+"/new/folders/é %41", noise(3*blockSize+1234)
	put(t, s, name, data)

	info, err := s.Stat(t.Context(), name)
	require.NoError(t, err)
	assert.Equal(t, "é %41", info.Name())
	assert.EqualValues(t, len(data), info.Size())
	assert.EqualValues(t, blockSize, info.(interface{ BlockSize() int64 }).BlockSize())
	assert.True(t, s.Readable(info))

	h := hadooptest.HDFS(t)
	assert.True(t, bytes.Equal(data, run(t, h.Command(t, "fs", "-cat", dir+"/new/folders/*"))), "as Hadoop reads it")

	for _, offset := range []int{0, 1, 511, blockSize - 1, blockSize, 2*blockSize + 513, len(data) - 1, len(data), len(data) + 1} {
		t.Run(fmt.Sprint(offset), func(t *testing.T) {
			t.Parallel()
			assert.True(t, bytes.Equal(data[min(offset, len(data)):], get(t, s, name, offset)))
		})
	}
}

func TestBlocksOutrunTheNameNode(t *testing.T) {
	s, dir := onHDFS(t, devhadoop.Site{"dfs.blocksize": "16k"})
	data := noise(1<<20 + 1)
	put(t, s, dir+"/a", data)
	assert.True(t, bytes.Equal(data, get(t, s, dir+"/a", 0)))
}

func TestSizesAtTheEdges(t *testing.T) {
	s, dir := onHDFS(t, nil)
	for _, size := range []int{0, 1, 512, 256 << 10, blockSize, blockSize + 1} {
		name := fmt.Sprint(dir, "/", size)
		put(t, s, name, noise(size))
		assert.True(t, bytes.Equal(noise(size), get(t, s, name, 0)), size)
	}
}

func TestErrors(t *testing.T) {
	s, dir := onHDFS(t, nil)
	ctx := t.Context()
	file, empty, missing := dir+"/file", dir+"/empty", dir+"/missing"
	put(t, s, file, []byte("kept"))
	put(t, s, dir+"/full/other", nil)
	require.NoError(t, s.MkdirAll(ctx, empty))
	second := func(_ any, err error) error { return err }
	for _, tc := range []struct {
		name    string
		err, is error
		text    string
	}{
		{"stat missing", second(s.Stat(ctx, missing)), fs.ErrNotExist, missing},
		{"list missing", second(s.List(ctx, missing)), fs.ErrNotExist, missing},
		{"list file", second(s.List(ctx, file)), nil, "not a directory"},
		{"open missing", second(s.Open(ctx, missing, 0)), fs.ErrNotExist, missing},
		{"open folder", second(s.Open(ctx, empty, 0)), nil, "is a folder"},
		{"open before start", second(s.Open(ctx, file, -1)), fs.ErrInvalid, file},
		{"create over file", second(s.Create(ctx, file)), fs.ErrExist, file},
		{"create over folder", second(s.Create(ctx, empty)), fs.ErrExist, empty},
		{"create under file", second(s.Create(ctx, file+"/x")), nil, "not a directory"},
		{"create with colon", second(s.Create(ctx, dir+"/a:b")), fs.ErrInvalid, "a:b"},
		{"mkdir over file", s.MkdirAll(ctx, file), fs.ErrExist, file},
		{"rename over file", s.Rename(ctx, dir+"/full/other", file), fs.ErrExist, file},
		{"rename over empty folder", s.Rename(ctx, dir+"/full", empty), fs.ErrExist, empty},
		{"rename missing", s.Rename(ctx, missing, dir+"/x"), fs.ErrNotExist, missing},
		{"rename elsewhere", s.Rename(ctx, file, "hdfs://"+dead(t)+"/x"), nil, "different file systems"},
		{"remove root", s.RemoveAll(ctx, "hdfs:///"), nil, "root"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			require.ErrorContains(t, tc.err, tc.text)
			assert.NotContains(t, tc.err.Error(), "\n")
			if tc.is != nil {
				assert.ErrorIs(t, tc.err, tc.is)
			}
		})
	}
	assert.Equal(t, "kept", string(get(t, s, file, 0)))
}

func TestConforms(t *testing.T) {
	s, dir := onHDFS(t, nil)
	assert.NoError(t, storagetest.Check(t.Context(), s, dir))
}

func TestOneRivalWins(t *testing.T) {
	for name, claim := range map[string]func(s *hdfs.Storage, own, target string) error{
		"rename": func(s *hdfs.Storage, own, target string) error { return s.Rename(t.Context(), own, target) },
		"create": func(s *hdfs.Storage, _, target string) error {
			w, err := s.Create(t.Context(), target)
			if err != nil {
				return err
			}
			return w.Close()
		},
	} {
		t.Run(name, func(t *testing.T) {
			s, dir := onHDFS(t, nil)
			errs := make([]error, 8)
			for i := range errs {
				put(t, s, fmt.Sprint(dir, "/", i), nil)
			}
			var wg sync.WaitGroup
			for i := range errs {
				wg.Go(func() { errs[i] = claim(s, fmt.Sprint(dir, "/", i), dir+"/target") })
			}
			wg.Wait()
			lost := 0
			for _, err := range errs {
				if err != nil {
					assert.ErrorIs(t, err, fs.ErrExist)
					lost++
				}
			}
			assert.Equal(t, len(errs)-1, lost)
		})
	}
}

func TestListPages(t *testing.T) {
	s, dir := onHDFS(t, nil)
	for n := 1; n <= 1001; n++ {
		require.NoError(t, s.MkdirAll(t.Context(), fmt.Sprintf("%s/%04d", dir, n)))
		if n >= 999 {
			infos, err := s.List(t.Context(), dir)
			require.NoError(t, err)
			require.Len(t, infos, n)
			assert.Equal(t, fmt.Sprintf("%04d", n), infos[n-1].Name())
		}
	}
}

func TestFS(t *testing.T) {
	s, dir := onHDFS(t, nil)
	files := map[string]string{"a.txt": "alpha\n", "empty": "", "sub/b c": "beta", "sub/deep/d": "delta"}
	for name, text := range files {
		put(t, s, dir+"/"+name, []byte(text))
	}
	require.NoError(t, s.MkdirAll(t.Context(), dir+"/bare"))
	fsys := s.FS(t.Context(), dir)
	require.NoError(t, fstest.TestFS(fsys, "a.txt", "empty", "sub/b c", "sub/deep/d", "bare"))
	for name, text := range files {
		got, err := fs.ReadFile(fsys, name)
		require.NoError(t, err)
		assert.Equal(t, text, string(got))
	}
	_, err := fsys.Open("missing")
	assert.ErrorIs(t, err, fs.ErrNotExist)
}

func TestUserAndUmask(t *testing.T) {
	admin, dir := onHDFS(t, devhadoop.Site{"fs.permissions.umask-mode": "000"})
	require.NoError(t, admin.MkdirAll(t.Context(), dir))
	for _, tc := range []struct{ option, userName, jobUser, want string }{
		{"", "", "job", "job"},
		{"", "named", "job", "named"},
		{"option", "named", "job", "option"},
	} {
		t.Setenv("HADOOP_USER_NAME", tc.userName)
		t.Setenv("mapreduce_job_user_name", tc.jobUser)
		s := newStorage(t, hdfs.Options{User: tc.option, Timeout: patient}, devhadoop.Site{"fs.permissions.umask-mode": "077"})
		put(t, s, dir+"/"+tc.want, nil)
		info, err := s.Stat(t.Context(), dir+"/"+tc.want)
		require.NoError(t, err)
		assert.Equal(t, tc.want, info.(interface{ Owner() string }).Owner())
		assert.Equal(t, fs.FileMode(0o600), info.Mode())
		if tc.want != "job" {
			_, err := s.Open(t.Context(), dir+"/job", 0)
			assert.ErrorIs(t, err, fs.ErrPermission)
		}
	}
}

// One data block and one parity block: the only layout that a lone DataNode takes.
const codingPolicy = `<?xml version="1.0"?>
<configuration>
<layoutversion>1</layoutversion>
<schemas><schema id="s"><codec>rs</codec><k>1</k><m>1</m></schema></schemas>
<policies><policy><schema>s</schema><cellsize>1048576</cellsize></policy></policies>
</configuration>`

func TestErasureCoding(t *testing.T) {
	s, dir := onHDFS(t, nil)
	h, ctx := hadooptest.HDFS(t), t.Context()
	require.NoError(t, s.MkdirAll(ctx, dir))
	policy := filepath.Join(t.TempDir(), "policy.xml")
	require.NoError(t, os.WriteFile(policy, []byte(codingPolicy), 0o644))
	run(t, h.Tool(t, "hdfs", "ec", "-addPolicies", "-policyFile", policy))
	run(t, h.Tool(t, "hdfs", "ec", "-enablePolicy", "-policy", "RS-1-1-1024k"))
	run(t, h.Tool(t, "hdfs", "ec", "-setPolicy", "-policy", "RS-1-1-1024k", "-path", dir))
	upload := h.Command(t, "fs", "-put", "-", dir+"/coded")
	upload.Stdin = strings.NewReader("striped\n")
	run(t, upload)

	_, err := s.Open(ctx, dir+"/coded", 0)
	assert.ErrorIs(t, err, errors.ErrUnsupported)
	_, err = s.Create(ctx, dir+"/new")
	assert.ErrorIs(t, err, errors.ErrUnsupported)

	var infos []fs.FileInfo
	require.Eventually(t, func() bool {
		infos, err = s.List(ctx, dir)
		return err == nil && len(infos) == 1
	}, patient, poll, "the refused file is removed")
	assert.EqualValues(t, 8, infos[0].Size())
	assert.False(t, s.Readable(infos[0]))
	for name, want := range map[string]bool{dir: true, dir + "/coded": false} {
		info, err := s.Stat(ctx, name)
		require.NoError(t, err)
		assert.Equal(t, want, s.Readable(info), name)
	}
}

func TestClosingTwice(t *testing.T) {
	s, dir := onHDFS(t, nil)
	w, err := s.Create(t.Context(), dir+"/a")
	require.NoError(t, err)
	require.NoError(t, errors.Join(w.Close(), w.Close()))
	_, err = w.Write([]byte("late"))
	assert.ErrorIs(t, err, fs.ErrClosed)

	r, err := s.Open(t.Context(), dir+"/a", 0)
	require.NoError(t, err)
	require.NoError(t, errors.Join(r.Close(), r.Close()))
	_, err = io.ReadAll(r)
	assert.ErrorIs(t, err, fs.ErrClosed)

	require.NoError(t, errors.Join(s.Close(), s.Close()))
	_, err = s.Stat(t.Context(), dir)
	assert.ErrorIs(t, err, fs.ErrClosed)
}
