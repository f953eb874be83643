//go:build unix

package main

import (
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/flow"
	"github.com/sluice/sluice/mapreduce/local"
)

// postgres starts a server that listens only on a socket in its own folder.
func postgres(t *testing.T) (url string) {
	programs, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if found, err := exec.LookPath("initdb"); err == nil {
		programs = []string{found}
	}
	if testing.Short() || programs == nil && os.Getenv("CI") != "true" {
		t.Skip("needs PostgreSQL")
	}
	require.NotEmpty(t, programs, "PostgreSQL is not installed")
	dir, err := os.MkdirTemp("", "postgres") // a socket's path must be short
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	as := new(syscall.SysProcAttr)
	if os.Geteuid() == 0 { // which the server refuses
		const nobody = 65534
		as.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
		require.NoError(t, os.Chown(dir, nobody, nobody))
	}
	run := func(program string, args ...string) {
		cmd := exec.Command(filepath.Join(filepath.Dir(programs[0]), program), append(args, "-D", dir+"/data")...)
		cmd.Dir, cmd.SysProcAttr = dir, as
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, string(out))
	}
	run("initdb", "--no-sync", "-U", "loader")
	run("pg_ctl", "start", "-l", dir+"/log", "-o", "-F -h '' -k "+dir)
	t.Cleanup(func() { run("pg_ctl", "stop", "-m", "immediate") })
	return "user=loader dbname=postgres sslmode=disable host=" + dir
}

func TestLoadPutsEachRowInOnce(t *testing.T) {
	url := postgres(t)
	db, err := sql.Open("postgres", url)
	require.NoError(t, err)
	defer func() { assert.NoError(t, db.Close()) }()
	_, err = db.Exec("CREATE TABLE views (day text, page text CHECK (page <> '/refused'), count int)")
	require.NoError(t, err)

	run := func(day string, pages ...string) error {
		dir, log := t.TempDir(), ""
		for _, page := range pages {
			log += fmt.Sprintf("host - - [01/Jan/2027:10:00:00 +0000] \"GET %s HTTP/1.1\" 200 5\n", page)
		}
		assert.NoError(t, os.WriteFile(dir+"/log", []byte(log), 0o666))
		_, err := load().Flow().Run(t.Context(), local.Engine{}, flow.Options{Options: mapreduce.Options{
			Input: []string{dir + "/log"}, Output: dir + "/out", Params: map[string]string{"database": url, "day": day},
		}})
		return err
	}
	table := func() (rows string) {
		require.NoError(t, db.QueryRow("SELECT string_agg(concat(day, page, '=', count), ' ' ORDER BY day, page) FROM views").Scan(&rows))
		return rows
	}

	require.NoError(t, run("mon", "/a"))
	var racing sync.WaitGroup
	for range 4 {
		racing.Go(func() { assert.NoError(t, run("tue", "/a", "/b", "/a")) })
	}
	racing.Wait()
	assert.Equal(t, "mon/a=1 tue/a=2 tue/b=1", table())

	assert.ErrorContains(t, run("tue", "/c", "/refused"), "check constraint")
	assert.Equal(t, "mon/a=1 tue/a=2 tue/b=1", table())

	require.NoError(t, run("tue", "/c"))
	assert.Equal(t, "mon/a=1 tue/c=1", table())
}
