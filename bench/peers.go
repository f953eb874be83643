//go:build linux

package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/sluice/sluice/internal/testing/devhadoop"
)

// tool runs a command that is not being timed.
func tool(args ...string) {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr, os.Stderr
	if err := cmd.Run(); err != nil {
		log.Fatalf("%s: %v", cmd, err)
	}
}

func build() {
	tool("go", "-C", "..", "build", "-o", in("bin")+"/", "./examples/wordcount", "./examples/movies", "./cmd/devcluster", "./cmd/sluicevet")
	tool("go", "build", "-o", in("bin")+"/", "./groupby", "./jobs", "./plain", "./tpch")
}

// pip installs the newest release of packages, once, and returns their bin folder.
func pip(packages ...string) string {
	return made("python-"+packages[0], func(path string) {
		tool("python3", "-m", "venv", path)
		tool(append([]string{path + "/bin/pip", "install", "--quiet"}, packages...)...)
	}) + "/bin"
}

// duckDBBinary is the native command, which the package wraps in a script.
var duckDBBinary = sync.OnceValue(func() string {
	return must(filepath.Glob(pip("duckdb-cli") + "/../lib/*/site-packages/duckdb_cli/duckdb"))[0]
})

func sluice(program string, args ...string) contender {
	return contender{name: "Sluice", args: append([]string{in("bin", program), "run"}, append(args, "-output", out())...)}
}

func (c contender) named(name string) contender {
	c.name = name
	return c
}

// against gives ours, and each engine with a query.
func against(ours contender, query string, t tables) []contender {
	enginePython() // so that -prepare installs them
	contenders := []contender{ours}
	for _, name := range engineNames {
		contenders = append(contenders, contender{name: name, request: &request{query, t, out()}})
	}
	return contenders
}

// duckDB runs a statement that is not being timed.
func duckDB(sql string) {
	tool(enginePython(), "-c", "import duckdb, sys; duckdb.execute('SET enable_progress_bar = false;' + sys.argv[1])", sql)
}

// duckDBCommand counts words in a process of its own.
func duckDBCommand(path string) contender {
	version := strings.Fields(string(must(exec.Command(duckDBBinary(), "-version").Output())))[0]
	return contender{name: "DuckDB's command " + version, args: []string{duckDBBinary(), "-c", fmt.Sprintf(`COPY (SELECT word, count(*)
		FROM (SELECT unnest(string_split(line, ' ')) word FROM read_csv('%s', auto_detect=false, header=false, delim='\t', quote='', escape='', columns={line: 'VARCHAR'}))
		WHERE word <> '' GROUP BY word) TO '%s' (FORMAT csv, DELIMITER '\t', HEADER false, QUOTE '', ESCAPE '')`, path, out())}}
}

// python is a peer's script, unless the peer is left out and need not be installed.
func python(name string, packages []string, script string, args ...string) contender {
	if regexp.MustCompile(*skip).MatchString(name) {
		return contender{}
	}
	bin := pip(packages...)
	version := must(exec.Command(bin+"/python", "-c", "import importlib.metadata as m; print(m.version('"+packages[0]+"'), end='')").Output())
	return contender{name: name + " " + string(version), args: append([]string{bin + "/python", must(filepath.Abs("peers/" + script))}, args...)}
}

func spark(workload string, inputs ...string) contender {
	return python("PySpark", []string{"pyspark"}, "spark.py", append([]string{workload, out()}, inputs...)...)
}

var hadoop = sync.OnceValue(func() *devhadoop.Installation { return must(devhadoop.Install(context.Background())) })
