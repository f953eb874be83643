package hadoop

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/hadoop/conf"
	"github.com/sluice/sluice/internal/hadoop/contract"
)

// usualHomes are those of Bigtop (and so EMR and Dataproc), Cloudera,
// Hortonworks, Homebrew and unpacked archives.
var usualHomes = []string{
	"/usr/lib/hadoop", "/opt/cloudera/parcels/CDH/lib/hadoop", "/usr/hdp/current/hadoop-client",
	"/opt/homebrew/opt/hadoop/libexec", "/usr/local/opt/hadoop/libexec", "/usr/local/hadoop", "/opt/hadoop",
}

// jarPlaces are the folders of the streaming jar, from a home.
var jarPlaces = []string{
	"share/hadoop/tools/lib", "libexec/share/hadoop/tools/lib", ".", "../hadoop-mapreduce",
	"../hadoop-mapreduce-client", "lib/hadoop-mapreduce",
}

// installation is Hadoop on this machine.
type installation struct {
	command, jar string
	confDir      string
	// conf is read from the files, since asking Hadoop would cost a JVM. It
	// includes settings.
	conf     conf.Site
	settings map[string]string
	local    bool // whether jobs go to the local job runner
}

func find(e Engine, settings map[string]string) (h *installation, err error) {
	h = &installation{settings: settings}
	if h.command, err = findCommand(e.Hadoop); err != nil {
		return nil, err
	}
	real, err := filepath.EvalSymlinks(h.command)
	if err != nil {
		return nil, err
	}
	homes := slices.Concat([]string{filepath.Dir(filepath.Dir(real)), os.Getenv("HADOOP_HOME"), os.Getenv("HADOOP_MAPRED_HOME")}, usualHomes)
	homes = slices.DeleteFunc(homes, func(home string) bool { return home == "" })
	if h.jar, err = findJar(e.StreamingJar, homes); err != nil {
		return nil, err
	}
	if h.conf, h.confDir, err = conf.Load(conf.Dirs(homes[0]), settings); err != nil {
		return nil, err
	}
	h.local = cmp.Or(h.conf[framework], "local") == "local"
	return h, nil
}

func findCommand(given string) (string, error) {
	candidates := []string{given}
	if given == "" {
		candidates = []string{"hadoop"}
		if home := os.Getenv("HADOOP_HOME"); home != "" {
			candidates = []string{filepath.Join(home, "bin", "hadoop"), "hadoop"}
		}
		for _, home := range usualHomes {
			candidates = append(candidates, filepath.Join(home, "bin", "hadoop"))
		}
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return filepath.Abs(path)
		} else if given != "" {
			return "", fmt.Errorf("-hadoop: %w", err)
		}
	}
	return "", errors.New("cannot find the hadoop command: set HADOOP_HOME, put it on the PATH, or give -hadoop")
}

func findJar(given string, homes []string) (string, error) {
	if given != "" {
		if _, err := os.Stat(given); err != nil {
			return "", fmt.Errorf("-streaming-jar: %w", err)
		}
		return filepath.Abs(given)
	}
	for _, home := range homes {
		for _, place := range jarPlaces {
			entries, _ := os.ReadDir(filepath.Join(home, place)) // most places do not exist
			for _, entry := range entries {
				name := entry.Name()
				if ok, _ := filepath.Match("hadoop-streaming*.jar", name); ok && !strings.Contains(name, "sources") && !strings.Contains(name, "test") {
					return filepath.Abs(filepath.Join(home, place, name))
				}
			}
		}
	}
	return "", fmt.Errorf("cannot find hadoop-streaming.jar under %s: give -streaming-jar", homes[0])
}

// sibling finds another of Hadoop's commands, such as yarn.
func (h *installation) sibling(name string) string {
	if path, err := exec.LookPath(filepath.Join(filepath.Dir(h.command), name)); err == nil {
		return path
	}
	return name
}

// environment is what to add to that of a Hadoop command. Under the C locale,
// Java garbles arguments and file names that are not ASCII.
func environment() []string {
	if contract.UTF8Locale(os.Getenv) {
		return nil
	}
	return []string{"LC_ALL=C.UTF-8"}
}

// exec prepares a command that ends, with all that it started, once ctx is done.
func (h *installation) exec(ctx context.Context, command string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, command, args...)
	cmd.Env = append(os.Environ(), environment()...)
	// It may run in another folder.
	if dir, err := filepath.Abs(os.Getenv("HADOOP_CONF_DIR")); err == nil && os.Getenv("HADOOP_CONF_DIR") != "" {
		cmd.Env = append(cmd.Env, "HADOOP_CONF_DIR="+dir)
	}
	cmd.WaitDelay = 3 * time.Second
	inOwnGroup(cmd)
	return cmd
}

// tool prepares a command that takes the generic options, as `hadoop fs` does.
func (h *installation) tool(ctx context.Context, command, verb string, args ...string) *exec.Cmd {
	return h.exec(ctx, command, h.words(command, verb, args...)[1:]...)
}

func (h *installation) words(command, verb string, args ...string) []string {
	return slices.Concat([]string{command, verb}, defines(h.settings), args)
}

func defines(settings map[string]string) (args []string) {
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		args = append(args, "-D", name+"="+settings[name])
	}
	return args
}

// capture runs cmd and returns its stdout. The error says what it complained of.
func capture(cmd *exec.Cmd) (string, error) {
	var out, complaints bytes.Buffer
	cmd.Stdout, cmd.Stderr = cmp.Or[io.Writer](cmd.Stdout, &out), &complaints
	if err := cmd.Run(); err != nil {
		var lines []string
		for line := range strings.Lines(complaints.String()) {
			if level := logLevel(line); level != "INFO" && level != "WARN" && !strings.HasPrefix(line, "\t") && !strings.HasPrefix(line, "SLF4J") {
				lines = append(lines, line)
			}
		}
		return out.String(), fmt.Errorf("%s %s: %s", filepath.Base(cmd.Path), cmd.Args[1], cmp.Or(strings.TrimSpace(strings.Join(last(lines, 20), "")), err.Error()))
	}
	return out.String(), nil
}

func last[T any](list []T, n int) []T { return list[max(0, len(list)-n):] }
