package hadoop

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/hadoop/contract"
	spec "github.com/sluice/sluice/internal/spec"
)

// command gives the arguments of the hadoop command, which runs in the shipDir.
func (s *submission) command() []string {
	args := append([]string{"jar", s.hadoop.jar}, defines(s.properties())...)
	// The local job runner's tasks run in the shipDir, and need no copies.
	program := `"` + filepath.Join(s.ship.dir, binaryName) + `"`
	if !s.hadoop.local {
		args, program = append(args, "-files", strings.Join(s.ship.names, ",")), "./"+binaryName
	}
	format := "org.apache.hadoop.mapred.lib.NLineInputFormat"
	if s.located { // -libjars replaces tmpjars
		args, format = append(args, "-libjars", strings.TrimSuffix(jarName+","+s.hadoop.conf["tmpjars"], ",")), assignmentsFormat
	}
	for _, pattern := range s.manifest.HadoopInputs {
		args = append(args, "-input", hideCommas(url(pattern)))
	}
	if s.manifest.HadoopInputs == nil {
		// No escape survives Hadoop's reading of -input, but a wildcard does.
		list := globSyntax.ReplaceAllString(url(storage.Join(s.staging, assignmentsName)), "?")
		args = append(args, "-input", list, "-inputformat", format)
	}
	args = append(args, "-output", url(s.out.dir), "-cmdenv", contract.SubmitVar+"="+contract.Version)
	if s.manifest.Output != "" {
		args = append(args, "-lazyOutput")
	}
	worker := func(phase string) string {
		line := program + " " + phase + " " + s.Job.ID
		if s.engine.Memory > 0 {
			line += fmt.Sprintf(" -memory %dK", max(s.engine.Memory>>10, 1))
		}
		return line
	}
	args = append(args, "-mapper", worker(spec.Map))
	if s.Job.Reducer != nil {
		args = append(args, "-reducer", worker(spec.Reduce))
	}
	return args
}

var globSyntax = regexp.MustCompile(`[,*?\[\]{}\\]`)

// literal spells a path for `hadoop fs`, which reads it as a glob.
func literal(path string) string { return globSyntax.ReplaceAllString(url(path), `\$0`) }

// hideCommas keeps Hadoop from cutting a glob at a comma outside braces.
func hideCommas(glob string) string {
	depth := 0
	return strings.Map(func(c rune) rune {
		switch {
		case c == '{':
			depth++
		case c == '}':
			depth--
		case c == ',' && depth <= 0:
			return '?'
		}
		return c
	}, glob)
}

// url keeps Hadoop from seeking an absolute path of this machine on the cluster.
func url(path string) string {
	if storage.IsURL(path) {
		return path
	}
	return "file:///" + strings.TrimPrefix(filepath.ToSlash(path), "/")
}

// script gives the run as shell commands.
func (s *submission) script() string {
	var steps []string
	line := func(words []string) string { return shellWords(append(environment(), words...)) }
	fs := func(args ...string) { steps = append(steps, line(s.hadoop.words(s.hadoop.command, "fs", args...))) }
	// The folders may hold secrets, so they go however the commands end.
	cleanup := shellWords([]string{"rm", "-rf", s.ship.dir})
	if !s.hadoop.local {
		cleanup = line(s.hadoop.words(s.hadoop.command, "fs", "-rm", "-r", "-f", "-skipTrash", literal(s.staging))) + "\n" + cleanup
	}
	steps = append(steps, shellWords([]string{"cd", s.ship.dir}), shellWords([]string{"trap", cleanup, "EXIT"}), "trap 'exit 1' HUP INT TERM")
	for _, p := range s.Job.Params {
		if s.manifest.Secrets[p.Name] != "" {
			file := shellWords([]string{stagingName + "/" + contract.SecretFile(p.Name)})
			steps = append(steps, fmt.Sprintf(`(umask 077 && printf %%s "${%s:?}" >%s)`, p.Env(), file))
		}
	}
	if s.out.dir != s.out.final { // the second refuses one that exists, before any work
		parent, _ := storage.Parent(s.out.final)
		fs("-mkdir", "-p", url(parent))
		fs("-mkdir", url(s.out.final))
	}
	if !s.hadoop.local {
		parent, _ := storage.Parent(s.staging)
		fs("-mkdir", "-p", url(parent))
		fs("-D", "fs.permissions.umask-mode=077", "-put", stagingName, url(s.staging))
	}
	steps = append(steps, line(append([]string{s.hadoop.command}, s.args...)))
	if s.out.dir != s.out.final {
		fs("-cp", literal(s.out.dir)+"/*", literal(s.out.final))
	}
	return "(" + strings.Join(steps, " &&\n") + ")\n"
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// shellWords quotes a command for a POSIX shell, an option to a line.
func shellWords(words []string) string {
	var line strings.Builder
	for i, word := range words {
		switch {
		case len(words) > 10 && strings.HasPrefix(word, "-"):
			line.WriteString(" \\\n  ")
		case i > 0:
			line.WriteByte(' ')
		}
		if !plainWord.MatchString(word) {
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		line.WriteString(word)
	}
	return line.String()
}
