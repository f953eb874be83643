package doctest

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/testjob"
)

const root = "../../.."

func read(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(text)
}

func eachPage(t *testing.T, test func(t *testing.T, path, text string)) {
	pages, err := filepath.Glob(root + "/docs/*.md")
	require.NoError(t, err)
	require.NotEmpty(t, pages)
	for _, path := range append(pages, root+"/README.md") {
		t.Run(filepath.Base(path), func(t *testing.T) { test(t, path, read(t, path)) })
	}
}

func significant(text string) (lines []string) {
	for line := range strings.Lines(text) {
		if words := strings.Fields(line); len(words) > 0 {
			lines = append(lines, strings.Join(words, " "))
		}
	}
	return lines
}

// absent returns the first stretch of snippet that is not in source, in order.
// Stretches are separated by a line "// ...".
func absent(snippet, source string) string {
	rest := "\n" + strings.Join(significant(source), "\n") + "\n"
	for stretch := range strings.SplitSeq("\n"+strings.Join(significant(snippet), "\n")+"\n", "// ...") {
		_, after, found := strings.Cut(rest, stretch)
		if !found {
			return stretch
		}
		rest = "\n" + after
	}
	return ""
}

func TestAbsent(t *testing.T) {
	const source = "a\n\tb  c\nd\ne\n"
	for snippet, want := range map[string]string{"a\nb c": "", "a\n// ...\ne": "", "a\nd": "\na\nd\n", "e\n// ...\na": "\na\n", "b": "\nb\n"} {
		assert.Equal(t, want, absent(snippet, source), snippet)
	}
}

var fence = regexp.MustCompile("(?s)(?:<!-- from: (\\S+) -->\n)? *```(\\w*)\n(.*?)```")

// A Go snippet stands in a file that is compiled; any other may too.
func TestSnippetsAreFromTheCode(t *testing.T) {
	eachPage(t, func(t *testing.T, _, text string) {
		for _, m := range fence.FindAllStringSubmatch(text, -1) {
			if from, language, snippet := m[1], m[2], m[3]; from != "" {
				assert.Empty(t, absent(snippet, read(t, root, from)), "not in %s", from)
			} else {
				assert.NotEqual(t, "go", language, "no <!-- from: FILE --> above:\n%s", snippet)
			}
		}
	})
}

// A console block is run: each line after "$ " is a command, and the others are
// what it prints.
func TestCommandsPrintWhatIsShown(t *testing.T) {
	if testing.Short() {
		t.Skip("builds the examples, which -short leaves out")
	}
	eachPage(t, func(t *testing.T, _, text string) {
		scratch := t.TempDir()
		for _, m := range fence.FindAllStringSubmatch(text, -1) {
			if m[2] != "console" {
				continue
			}
			for _, exchange := range strings.Split("\n"+m[3], "\n$ ")[1:] {
				command, shown, _ := strings.Cut(exchange, "\n")
				cmd := exec.CommandContext(t.Context(), "bash", "-o", "pipefail", "-c", strings.ReplaceAll(command, "/tmp/", scratch+"/"))
				cmd.Dir, cmd.Stderr = root, t.Output()
				out, err := cmd.Output()
				require.NoError(t, err, command)
				assert.Equal(t, significant(shown), significant(string(out)), command)
			}
		}
	})
}

func TestLinksLeadSomewhere(t *testing.T) {
	code := regexp.MustCompile("``.+?``|`[^`]*`")
	eachPage(t, func(t *testing.T, path, text string) {
		for _, m := range regexp.MustCompile(`\]\(([^):#]+)[)#]`).FindAllStringSubmatch(code.ReplaceAllString(fence.ReplaceAllString(text, ""), ""), -1) {
			_, err := os.Stat(filepath.Join(filepath.Dir(path), m[1]))
			assert.NoError(t, err)
		}
	})
}

func TestWhatJobsImportLinksNoHeavyLibrary(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", root+"/di", root+"/mapreduce").Output()
	require.NoError(t, err)
	require.Contains(t, string(out), "sluice/internal/task")
	assert.NotRegexp(t, `hdfs|urfave|testify|go-cmp|mpb|(?m:^testing$)`, string(out))
}

// The module is not published, so a program gets it from a clone, as
// docs/writing-a-job.md says.
func TestHeavyAnotherModuleCanDependOnAClone(t *testing.T) {
	testjob.Heavy(t)
	checkout, err := filepath.Abs(root)
	require.NoError(t, err)
	modules, err := exec.CommandContext(t.Context(), "go", "env", "GOMODCACHE").Output()
	require.NoError(t, err)
	dir := testjob.Write(t, map[string]string{
		"job/main.go": strings.Replace(read(t, root, "examples/wordcount/main.go"), "emit(word, 1)", "emit(word[:1], len(word))", 1),
		"job/more.go": "package main\nimport (\n_ \"" + module + "mapreduce/format\"\n_ \"" + module + "mapreduce/mrtest\"\n)",
		"job/input":   "gate go river",
	})
	var script []string
	for _, m := range fence.FindAllStringSubmatch(read(t, root, "docs/writing-a-job.md"), -1) {
		if strings.Contains(m[3], "insteadOf") {
			script = significant(strings.ReplaceAll(m[3], "/path/to/sluice", dir+"/sluice"))
		}
	}
	require.NotEmpty(t, script)
	cmd := exec.CommandContext(t.Context(), "bash", "-ec", strings.Join(slices.Concat([]string{
		"git init -q -b main sluice",
		`git --git-dir sluice/.git --work-tree "$CHECKOUT" add -A`,
		"git -C sluice -c user.name=test -c user.email=test@localhost commit -qm copy",
		"cd job",
	}, script, []string{"go run . run -input input"}), "\n"))
	// The usual module cache serves the dependencies, and keeps no trace of the copy.
	cmd.Dir, cmd.Stderr = dir, t.Output()
	cmd.Env = append(os.Environ(), "CHECKOUT="+checkout, "GIT_CONFIG_GLOBAL="+dir+"/gitconfig", "GOMODCACHE="+dir+"/modules",
		"GOPROXY=file://"+filepath.ToSlash(strings.TrimSpace(string(modules)))+"/cache/download", "GONOSUMDB=*", "GOFLAGS="+os.Getenv("GOFLAGS")+" -modcacherw")
	out, err := cmd.Output()
	require.NoError(t, err)
	assert.Equal(t, "g\t6\nr\t5\n", string(out))
}
