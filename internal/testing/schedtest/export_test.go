package schedtest

import (
	"cmp"
	"encoding/xml"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/devhadoop"
	"github.com/sluice/sluice/internal/testing/hadooptest"
	"github.com/sluice/sluice/internal/testing/testjob"
)

type oozieNode struct {
	XMLName xml.Name
	Name    string   `xml:"name,attr"`
	To      string   `xml:"to,attr"`
	Exec    string   `xml:"shell>exec"`
	Args    []string `xml:"shell>argument"`
	Files   []string `xml:"shell>file"`
	Values  []string `xml:"property>value"`
	OK      struct {
		To string `xml:"to,attr"`
	} `xml:"ok"`
	Paths []struct {
		Start string `xml:"start,attr"`
	} `xml:"path"`
}

// runOozie follows the workflow, and runs each action in a folder with only the files that it names.
func (e exported) runOozie(t *testing.T) {
	var app struct {
		Nodes []oozieNode `xml:",any"`
	}
	require.NoError(t, xml.Unmarshal([]byte(testjob.Read(t, e.dir, "")["workflow.xml"]), &app))
	nodes := map[string]oozieNode{}
	for _, n := range app.Nodes {
		nodes[cmp.Or(n.Name, n.XMLName.Local)] = n
	}
	var walk func(at string) (join oozieNode)
	walk = func(at string) oozieNode {
		switch n := nodes[at]; n.XMLName.Local {
		case "action":
			p := e.Program
			p.Dir = t.TempDir()
			for _, name := range n.Files {
				assert.NoError(t, os.Symlink(filepath.Join(e.dir, name), filepath.Join(p.Dir, name)))
			}
			if i := slices.Index(n.Args, "${partition}"); i >= 0 {
				n.Args[i] = nodes["parameters"].Values[0]
			}
			out, err := call(t, p, n.Exec, n.Args...)
			assert.NoError(t, err, out)
			return walk(n.OK.To)
		case "fork":
			var wg sync.WaitGroup
			joins := make([]oozieNode, len(n.Paths))
			for i, path := range n.Paths {
				wg.Go(func() { joins[i] = walk(path.Start) })
			}
			wg.Wait()
			return walk(joins[0].To)
		default:
			return n
		}
	}
	assert.Equal(t, "end", walk(nodes["start"].To).XMLName.Local)
}

func TestOozieCommandsGiveTheResultOfRun(t *testing.T) {
	for flow := range shapes {
		t.Run(flow, func(t *testing.T) {
			t.Parallel()
			e := exportShape(t, "oozie", flow)
			e.runOozie(t)
			e.check(t)
		})
	}
}

var (
	oozieJars = []string{
		"org.apache.oozie:oozie-core:5.2.1", "org.apache.oozie:oozie-client:5.2.1", "org.jdom:jdom:1.1", "org.mortbay.jasper:apache-el:8.0.33",
		"org.mortbay.jasper:apache-jsp:8.0.33", "commons-lang:commons-lang:2.6", "com.google.guava:guava:13.0.1",
		"commons-collections:commons-collections:3.2.2", "xerces:xercesImpl:2.11.0", "xml-apis:xml-apis:1.4.01", "com.googlecode.json-simple:json-simple:1.1",
	}
	azkabanJars = []string{
		"com.linkedin.azkaban:azkaban:2.5.0", "log4j:log4j:1.2.17", "commons-io:commons-io:2.4", "commons-lang:commons-lang:2.6",
		"joda-time:joda-time:2.0", "org.apache.commons:commons-jexl:2.1.1", "commons-logging:commons-logging:1.1.1",
		"org.codehaus.jackson:jackson-core-asl:1.9.5", "org.codehaus.jackson:jackson-mapper-asl:1.9.5", "com.google.guava:guava:13.0.1",
		"commons-fileupload:commons-fileupload:1.2.1",
	}
)

// java gives the arguments that run a program of testdata.
func java(t *testing.T, classpath, source string, args ...string) []string {
	source, err := filepath.Abs("testdata/" + source)
	require.NoError(t, err)
	return slices.Concat(strings.Fields(devhadoop.QuickJVM), []string{"-Dfile.encoding=UTF-8", "--add-opens=java.base/java.lang=ALL-UNNAMED", "-cp", classpath, source}, args)
}

func TestHeavyOozieParsesTheWorkflow(t *testing.T) {
	testjob.Heavy(t)
	t.Parallel()
	hadoop, err := hadooptest.Local(t).Command(t, "classpath").Output()
	require.NoError(t, err)
	diamond, tangle := exportShape(t, "oozie", "diamond"), exportShape(t, "oozie", "tangle")
	good := testjob.Read(t, tangle.dir, "")["workflow.xml"]
	// The same with forks that do not nest, and with an element that the schema lacks.
	spoilt := testjob.Write(t, files{
		"crossed": strings.Replace(good, `<ok to="_join2"/>`, `<ok to="_join1"/>`, 1),
		"unknown": strings.ReplaceAll(good, "argument>", "arg>"),
	})
	out := must(t, diamond.Program, "java", java(t, hadooptest.Jars(t, oozieJars...)+":"+strings.TrimSpace(string(hadoop)), "ParseOozie.java",
		diamond.dir+"/workflow.xml", tangle.dir+"/workflow.xml", spoilt+"/crossed", spoilt+"/unknown")...)
	assert.Contains(t, out, "parsed diamond: [diamond, left_side, left_side_, top retries 2]\nparsed tangle: [_SUCCESS, a, alone, b, c, d, e, f]\n")
	assert.Regexp(t, `refused crossed: E0757.*\nrefused unknown: E0701`, out)
}

func TestHeavyAzkabanLoadsAndRunsTheProject(t *testing.T) {
	testjob.Heavy(t)
	t.Parallel()
	for flow, name := range map[string]string{"diamond": "diamond-flow", "tangle": "tangle"} {
		e, trap := exportShape(t, "azkaban", flow), testjob.Write(t, files{"trap": ""})+"/trap"
		out := must(t, e.With("TRAP="+trap, "LC_ALL=C.UTF-8"), "java", java(t, hadooptest.Jars(t, azkabanJars...), "RunAzkaban.java", e.dir)...)
		assert.Contains(t, out, "flow "+name+": SUCCEEDED")
		assert.Equal(t, flow == "diamond", strings.Contains(out, "top took 2 attempts"), "Azkaban, not Sluice, tries again")
		e.check(t)
	}
}

func TestExportReplacesOnlyItsOwnFiles(t *testing.T) {
	p := probe(t, files{"project/theirs.job": "type=noop", "taken/top.job": "type=noop"})
	args := []string{"export", "azkaban", "diamond", "-input", "in", "-output", "out", "-key-file", "no such file", "-to"}
	must(t, p, p.Path, append(args, "project")...)
	written := testjob.Read(t, p.Dir+"/project", "")
	assert.Contains(t, written["diamond.sh"], "'-key-file' '"+p.Dir+"/no such file'")
	require.NoError(t, os.WriteFile(p.Dir+"/project/former.job", []byte(written["top.job"]), 0o666))
	must(t, p, p.Path, append(args, "project")...)
	assert.Equal(t, written, testjob.Read(t, p.Dir+"/project", ""))

	out, err := call(t, p, p.Path, append(args, "taken")...)
	require.Error(t, err)
	assert.Contains(t, out, "top.job exists, and is not from an export of flow diamond")
	assert.Equal(t, files{"top.job": "type=noop"}, testjob.Read(t, p.Dir+"/taken", ""))
}

func TestExportRefuses(t *testing.T) {
	p := probe(t, nil)
	const good = "airflow diamond -to x -input in -output out "
	for args, want := range map[string]string{
		"luigi":                                 `no scheduler "luigi": choose from airflow, oozie, azkaban`,
		"oozie repeat":                          `no job "repeat"`,
		"oozie diamond -input in":               "export needs -to",
		"oozie diamond -to x -input in":         "needs -output",
		"oozie own -to x -output out":           "flow own has its own flag of that name",
		good + "-input -":                       "want a path that a task can open",
		good + "-partition dt={{ds}}":           "want NAME=VALUE",
		good + "-schedule nightly":              "want cron's five fields",
		good + "-limits /tmp/limits":            "-limits: want a zk:// URL",
		good + "-report r":                      "-report",
		good + "-D a=b":                         "the tasks call run, which has no flag -D",
		good + "-submit -workers 2":             "the tasks call submit, which has no flag -workers",
		good + "-text \xff":                     "is not UTF-8",
		good + "-text " + secret:                "writes no secret",
		good + "-text pg://me:pw@db/x":          "writes no secret",
		good + "-submit -D fs.s3a.secret.key=k": "writes no secret",
	} {
		out, err := call(t, p, p.Path, strings.Fields("export "+args)...)
		require.Error(t, err, args)
		assert.Contains(t, out, want, args)
		assert.NotContains(t, out, secret)
	}
	assert.NoDirExists(t, p.Dir+"/x")
}

func TestParamsComeFromAFile(t *testing.T) {
	p := probe(t, files{"in/a": "x\n", "p.json": `{"times": 3, "word": "filed"}`, "typo.json": `{"time": 3}`, "flow.json": `{"text": "one"}`})
	assert.Equal(t, "filed\t3\n", p.Must(t, "run", "repeat", "-input", "in", "-params", "p.json").Stdout)
	assert.Equal(t, "filed\t4\n", p.Must(t, "run", "repeat", "-input", "in", "-times", "4", "-params", "p.json").Stdout)
	o := p.Try(t, "run", "repeat", "-input", "in", "-params", "typo.json")
	assert.Equal(t, 1, o.Code)
	assert.Contains(t, o.Stderr, `-params typo.json: there is no parameter "time"`)

	step := []string{"run", "diamond", "-input", "in", "-output", "out", "-params", "flow.json", "-step"}
	p.Must(t, append(step, "top")...)
	require.NoError(t, os.WriteFile(p.Dir+"/flow.json", []byte(`{"text": "two"}`), 0o666))
	assert.Contains(t, p.Try(t, append(step, "left.side")...).Stderr, "not up to date: top (parameter text changed)")
}

func TestAnExportWithSeveralEndsChecksThatTheFlowIsComplete(t *testing.T) {
	tangle := testjob.Read(t, exportShape(t, "azkaban", "tangle").dir, "")
	assert.Contains(t, tangle["_SUCCESS.job"], "dependencies=e,f,alone\n")
	assert.Contains(t, tangle["tangle.job"], "dependencies=_SUCCESS\n")
	assert.NotContains(t, testjob.Read(t, exportShape(t, "azkaban", "diamond").dir, ""), "_SUCCESS.job")
}

func TestABadURLOfLimitsStopsTheFlowBeforeAnyStep(t *testing.T) {
	p := probe(t, files{"in/a": "x\n"})
	o := p.Try(t, "run", "tangle", "-input", "in", "-output", "out", "-limits", "zk://me:hush@127.0.0.1/limits")
	assert.Equal(t, 2, o.Code)
	assert.Contains(t, o.Stderr, "with no user or password")
	assert.NotContains(t, o.Stderr, "hush")
	assert.NoDirExists(t, p.Dir+"/out")
}

func TestAFlowKeepsItsOwnFlags(t *testing.T) {
	p := probe(t, nil)
	p.Must(t, "run", "own", "-output", "out", "-step", "a", "-params", "b", "-limits", "c")
	assert.Equal(t, "a b c\n", result(t, p.Dir+"/out")["echo/part-00000"])
}

func TestOnlyAProgramThatOptsInLinksZooKeeper(t *testing.T) {
	for pkg, links := range map[string]bool{"./probe": true, "../../../examples/tfidf": false} {
		out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", pkg).Output()
		require.NoError(t, err)
		assert.Equal(t, links, strings.Contains(string(out), "zookeeper"), pkg)
	}
}
