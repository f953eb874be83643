package hadoop

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/sluice/sluice/internal/files/storage"
)

// janitorScript runs once the shell's stdin closes. The folder on this machine
// goes first, since it may hold secrets, and again when nothing writes to it.
const janitorScript = `trap 'eval "$local"; eval "$client"; eval "$staging"; eval "$job"; eval "$local"' EXIT`

// janitor is a shell that outlives this process if that is killed, and then stops
// the job and removes its private folders.
type janitor struct{ stdin io.Writer }

// set gives a step of janitorScript its commands, or none.
func (j janitor) set(step string, commands ...[]string) {
	var lines []string
	for _, words := range commands {
		lines = append(lines, shellWords(words))
	}
	fmt.Fprintf(j.stdin, "%s=%s\n", step, shellWords([]string{strings.Join(lines, "\n")}))
}

// startJanitor starts one, unless the system has no shell.
func (s *submission) startJanitor() {
	s.janitor.stdin = io.Discard
	cmd := s.hadoop.exec(context.Background(), "/bin/sh")
	stdin, err := cmd.StdinPipe()
	if err != nil || cmd.Start() != nil {
		return
	}
	s.janitor.stdin = stdin
	fmt.Fprintln(stdin, "local= client= staging= job=;", janitorScript)
	s.atEnd(func(context.Context) {
		fmt.Fprintln(stdin, "trap - EXIT; exit")
		_ = cmd.Wait()
	})
}

// guardStaging has the janitor remove the staging folder, before anything is put there.
func (s *submission) guardStaging(context.Context) error {
	if !s.dry && !storage.Within(s.staging, s.ship.dir) {
		s.janitor.set("staging", s.hadoop.words(s.hadoop.command, "fs", "-rm", "-r", "-f", "-skipTrash", literal(s.staging)))
	}
	return nil
}
