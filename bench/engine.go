//go:build linux

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
)

// engineNames are the peers of run, as peers/engines.py calls them.
var engineNames = []string{"DuckDB", "Polars", "ClickHouse", "DataFusion"}

// tables gives the path of each table that a query reads.
type tables map[string]string

// request names a query of peers/queries.py and peers/frames.py.
type request struct {
	Query  string
	Tables tables
	Out    string
}

// engine is a Python process that has imported one peer, and times queries on it.
type engine struct {
	cmd      *exec.Cmd
	requests io.WriteCloser
	replies  *json.Decoder
	version  string
}

var (
	engines   = map[string]*engine{}
	errUnable = errors.New("the engine cannot do this work")
)

func enginePython() string { return pip("duckdb", "polars", "chdb", "datafusion") + "/python" }

func engineNamed(name string) *engine {
	if engines[name] == nil {
		cmd := exec.Command(enginePython(), "-X", "pycache_prefix="+in("pycache"), must(filepath.Abs("peers/serve.py")), name)
		cmd.Dir, cmd.Stderr = *dir, os.Stderr
		e := &engine{cmd: cmd, requests: must(cmd.StdinPipe()), replies: json.NewDecoder(must(cmd.StdoutPipe()))}
		check(cmd.Start())
		var hello struct{ Version string }
		check(e.replies.Decode(&hello))
		e.version, engines[name] = hello.Version, e
		e.warmUp()
	}
	return engines[name]
}

// warmUp has the engine load what it loads on first use, which is a part of its import.
func (e *engine) warmUp() {
	small := groupTable{rows: 1000, k: 10}
	for _, path := range []string{small.csv(), small.parquet()} {
		must(e.ask(request{"q3", tables{"groups": path}, in("warm-up")}))
		check(os.RemoveAll(in("warm-up")))
	}
}

func (e *engine) ask(r request) (seconds float64, err error) {
	var reply struct {
		Seconds float64
		Unable  bool
		Error   string
	}
	if err := errors.Join(json.NewEncoder(e.requests).Encode(r), e.replies.Decode(&reply)); err != nil {
		return 0, errors.Join(fmt.Errorf("the engine has stopped: %w", err), stopEngines())
	}
	switch {
	case reply.Unable:
		return 0, errUnable
	case reply.Error != "":
		return 0, errors.New(reply.Error)
	}
	return reply.Seconds, nil
}

func stopEngines() (err error) {
	for _, e := range engines {
		err = errors.Join(err, e.requests.Close(), e.cmd.Wait())
	}
	clear(engines)
	return err
}
