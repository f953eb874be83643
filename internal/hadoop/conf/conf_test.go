package conf_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/hadoop/conf"
	"github.com/sluice/sluice/internal/testing/hadooptest"
)

func property(name, value string) string {
	return "<property><name>" + name + "</name><value>" + value + "</value></property>"
}

func site(body ...string) string {
	return `<configuration xmlns:xi="http://www.w3.org/2001/XInclude">` + strings.Join(body, "\n") + "</configuration>"
}

func folder(t testing.TB, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666))
	}
	return dir
}

// awkward is a configuration, and a property whose value shows each rule at work.
func awkward(t *testing.T) (dir, name, want string) {
	t.Setenv("SLUICE_TEST_HOST", "node")
	t.Setenv("SLUICE_TEST_EMPTY", "")
	return folder(t, map[string]string{
		"core-site.xml": `<?xml version="1.0" encoding="ISO-8859-1"?><!-- K` + "\xf6" + `ln -->` + site(
			property("all", "${fs.defaultFS} ${mapreduce.map.failures.maxpercent} ${included} ${fallback} ${fixed} ${later} ${short} ${kept} "+
				"${env.SLUICE_TEST_EMPTY:-a}${env.SLUICE_TEST_EMPTY-b}${env.SLUICE_TEST_UNSET-c} ${unknown} ${later}"),
			property("fs.defaultFS", "hdfs://${nn}:8020"), property(" nn ", "${env.SLUICE_TEST_HOST}"),
			property("mapred.max.map.failures.percent", "60"), property("included", "before"), property("later", "core"), property("kept", "core"),
			`<xi:include href="more.xml"/>`,
			`<xi:include href="missing.xml"><xi:fallback>`+property("fallback", "used")+`</xi:fallback></xi:include>`,
			`<property><name>fixed</name><value>core</value><final>true</final></property>`, `<property name="short" value="form"/>`),
		"more.xml":      "\xef\xbb\xbf" + site(property("included", "after")),
		"hdfs-site.xml": site(property("fixed", "hdfs"), property("later", "hdfs"), property("kept", "")),
	}), "all", "hdfs://node:8020 60 after used core hdfs form core ac ${unknown} ${later}"
}

func TestLoad(t *testing.T) {
	dir, name, want := awkward(t)
	got, found, err := conf.Load([]string{t.TempDir(), dir}, nil)
	require.NoError(t, err)
	assert.Equal(t, dir, found)
	assert.Equal(t, want, got[name])

	got, _, err = conf.Load([]string{dir}, map[string]string{"nn": "given", "mapred.output.compress": "true"})
	require.NoError(t, err)
	assert.Equal(t, "hdfs://given:8020", got["fs.defaultFS"])
	assert.Equal(t, "true", got["mapreduce.output.fileoutputformat.compress"])
}

func TestHadoopReadsTheSame(t *testing.T) {
	h := hadooptest.Local(t)
	dir, name, want := awkward(t)
	// hdfs does not know the old names of MapReduce.
	want = strings.Replace(want, " 60 ", " ", 1)
	core, err := os.ReadFile(dir + "/core-site.xml")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(dir+"/core-site.xml", []byte(strings.Replace(string(core), "${mapreduce.map.failures.maxpercent} ", "", 1)), 0o666))
	classpath, err := h.Command(t, "classpath").Output()
	require.NoError(t, err)
	out, err := exec.Command("java", "-cp", dir+":"+strings.TrimSpace(string(classpath)), "org.apache.hadoop.hdfs.tools.GetConf", "-confKey", name).CombinedOutput()
	require.NoError(t, err, "%s", out)
	assert.Contains(t, string(out), want+"\n")
}

func TestLoadRefuses(t *testing.T) {
	for text, want := range map[string]string{
		site(`<xi:include href="missing.xml"/>`):                 "includes missing.xml",
		site(`<xi:include href="core-site.xml"/>`):               "include itself",
		`<?xml version="1.0" encoding="runes"?><configuration/>`: "runes",
		"<configuration><property>":                              "core-site.xml",
	} {
		_, _, err := conf.Load([]string{folder(t, map[string]string{"core-site.xml": text})}, nil)
		assert.ErrorContains(t, err, want)
	}
}

func TestUmask(t *testing.T) {
	for text, want := range map[string]fs.FileMode{"": 0o022, "077": 0o077, "u=rwx,g=rx,o=": 0o027, "a=rx, u=rwx": 0o022, "ug+rw": 0o117} {
		got, err := conf.Site{"fs.permissions.umask-mode": text}.Umask()
		require.NoError(t, err)
		assert.Equal(t, want, got, text)
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(site(property("a", "${b}${a}"), property("b", "${env.X:-${a}}"), property("dfs.blocksize", "1e")))
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "href") {
			t.Skip("it could name any file")
		}
		if got, _, err := conf.Load([]string{folder(t, map[string]string{"core-site.xml": text})}, nil); err == nil {
			size, _ := got.Number("dfs.blocksize")
			assert.GreaterOrEqual(t, size, int64(0))
		}
	})
}
