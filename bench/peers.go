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
	"runtime"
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
	tool("go", "-C", "..", "build", "-o", in("bin")+"/", "./examples/wordcount", "./examples/movies", "./cmd/devcluster")
	tool("go", "build", "-o", in("bin")+"/", "./jobs", "./plain", "./tpch")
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

// asText makes DuckDB write what Sluice writes.
const asText = `FORMAT csv, DELIMITER '\t', HEADER false, QUOTE '', ESCAPE ''`

func duckDB(query string, options ...string) contender {
	return duckDBAt(duckDBBinary(), "", query, options...)
}

func duckDBAt(binary, before, query string, options ...string) contender {
	version := strings.Fields(string(must(exec.Command(binary, "-version").Output())))[0]
	sql := fmt.Sprintf("%s SET threads=%d; SET preserve_insertion_order=false; COPY (%s) TO '%s' (%s)",
		before, runtime.NumCPU(), query, out(), strings.Join(append(options, asText), ", "))
	return contender{name: "DuckDB " + strings.TrimPrefix(version, "v"), args: []string{binary, "-c", sql}}
}

func duckDBWithAvro(query string) contender {
	if *avroDuck != "" {
		return duckDBAt(*avroDuck, "LOAD avro;", query)
	}
	if err := exec.Command(duckDBBinary(), "-c", "INSTALL avro").Run(); err != nil {
		log.Print("DuckDB cannot install its avro extension: see -duckdb-avro")
		return contender{}
	}
	return duckDBAt(duckDBBinary(), "LOAD avro;", query)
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
