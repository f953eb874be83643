package hdfs_test

import (
	"maps"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/devhadoop"
	"github.com/sluice/sluice/streaming/hdfs"
)

func TestAbs(t *testing.T) {
	type site = devhadoop.Site
	for _, tc := range []struct {
		name, want, wantErr, taskFS string
		site                        site
	}{
		{name: "hdfs://nn:9000/a", want: "hdfs://nn:9000/a"},
		{name: "HDFS://NN//a/./b/../c/", want: "hdfs://nn:8020/a/c"},
		{name: "hdfs://nn", want: "hdfs://nn:8020/"},
		{name: "hdfs://[::1]/a", want: "hdfs://[::1]:8020/a"},
		{name: "hdfs://nn/a b%20#c?d", want: "hdfs://nn:8020/a b%20#c?d"},
		{name: "hdfs://ha/a", want: "hdfs://ha/a"},
		{name: "hdfs://two/a", want: "hdfs://ha/a"},
		{name: "hdfs:///a", site: site{"fs.defaultFS": "hdfs://ha/"}, want: "hdfs://ha/a"},
		{name: "hdfs:/a", site: site{"fs.defaultFS": "\n hdfs://${host}:1\n", "host": "${env.NN_HOST}"}, want: "hdfs://named:1/a"},
		{name: "hdfs:///a", site: site{"fs.defaultFS": "hdfs://node"}, taskFS: "hdfs://job", want: "hdfs://job:8020/a"},
		{name: "hdfs:///a", wantErr: "set HADOOP_CONF_DIR"},
		{name: "hdfs:///a", site: site{"fs.defaultFS": "file:///"}, wantErr: "names no HDFS"},
		{name: "hdfs:///a", site: site{"fs.defaultFS": "${fs.defaultFS}"}, wantErr: "names no HDFS"},
		{name: "hdfs://empty/a", site: site{"dfs.nameservices": "ha, empty"}, wantErr: "no dfs.namenode.rpc-address"},
		{name: "hdfs://nn:port/a", wantErr: "neither a name service nor host[:port]"},
		{name: "/a", wantErr: "write hdfs://namenode/path"},
		{name: "s3://bucket/a", wantErr: "write hdfs://namenode/path"},
		{name: "hdfs://nn/a", site: site{"dfs.blocksize": "big"}, wantErr: `dfs.blocksize is "big"`},
		{name: "hdfs://nn/a", site: site{"fs.permissions.umask-mode": "u=read"}, wantErr: "not a umask"},
		{name: "hdfs://nn/a", site: site{"fs.permissions.umask-mode": "u=rwx,g=rx,o="}, want: "hdfs://nn:8020/a"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Setenv("fs_defaultFS", tc.taskFS)
			t.Setenv("NN_HOST", "named")
			conf := highAvailability("one:8020", "two:8020")
			maps.Copy(conf, tc.site)
			got, err := newStorage(t, hdfs.Options{}, conf).Abs(t.Context(), tc.name)
			if tc.wantErr != "" {
				assert.ErrorContains(t, err, tc.wantErr)
				assert.ErrorContains(t, err, tc.name)
				return
			}
			require.NoError(t, err)
			assert.Equal(t, tc.want, got)
		})
	}
}

func TestConfDir(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("fs_defaultFS", "")
	t.Setenv("HADOOP_CONF_DIR", dir)
	require.NoError(t, devhadoop.Site{"fs.defaultFS": "hdfs://nn"}.Write(filepath.Join(dir, "core-site.xml")))
	got, err := hdfs.New(hdfs.Options{}).Abs(t.Context(), "hdfs:///a")
	require.NoError(t, err)
	assert.Equal(t, "hdfs://nn:8020/a", got)

	_, err = hdfs.New(hdfs.Options{ConfDir: t.TempDir()}).Abs(t.Context(), "hdfs:///a")
	assert.ErrorContains(t, err, "holds no core-site.xml")
}

func FuzzAbs(f *testing.F) {
	for _, name := range []string{"hdfs://nn/a/../b", "hdfs:///", "hdfs:/a", "hdfs://[::1]", "hdfs://ha//"} {
		f.Add(name)
	}
	dir := f.TempDir()
	site := highAvailability("one", "two:1")
	site["fs.defaultFS"] = "hdfs://one"
	require.NoError(f, site.Write(filepath.Join(dir, "core-site.xml")))
	f.Fuzz(func(t *testing.T, name string) {
		s := newStorage(t, hdfs.Options{ConfDir: dir}, nil)
		if once, err := s.Abs(t.Context(), name); err == nil {
			twice, err := s.Abs(t.Context(), once)
			require.NoError(t, err)
			assert.Equal(t, once, twice)
		}
	})
}

func TestJobSettingsComeBeforeTheNodes(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, highAvailability("one", "two").Write(filepath.Join(dir, "hdfs-site.xml")))
	for name, value := range map[string]string{
		"HADOOP_CONF_DIR": dir, "mapreduce_task_attempt_id": "attempt_1_0001_m_000000_0",
		"dfs_nameservices": "far-away", "dfs_ha_namenodes_far_away": "x", "dfs_namenode_rpc_address_far_away_x": "far:1",
	} {
		t.Setenv(name, value)
	}
	given := map[string]string{"dfs.nameservices": "given", "dfs.namenode.rpc-address.given": "far:1"}
	for _, tc := range []struct {
		opts       hdfs.Options
		name, want string
	}{
		{hdfs.Options{}, "hdfs://far:1/a", "hdfs://far-away/a"},
		{hdfs.Options{}, "hdfs://two/a", "hdfs://ha/a"},
		{hdfs.Options{ConfDir: dir}, "hdfs://far:1/a", "hdfs://far:1/a"},
		{hdfs.Options{Settings: given}, "hdfs://far:1/a", "hdfs://given/a"},
	} {
		got, err := hdfs.New(tc.opts).Abs(t.Context(), tc.name)
		require.NoError(t, err)
		assert.Equal(t, tc.want, got)
	}
}
