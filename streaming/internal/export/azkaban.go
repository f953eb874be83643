package export

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/sluice/sluice/internal/jobdef/graph"
)

func isAzkabanJob(file string) bool { return strings.HasSuffix(file, ".job") }

// Azkaban gives a project: a job for each step, and a last one that names the flow.
func Azkaban(f Flow) (Files, error) {
	script, header := f.Name+".sh", "# "+f.mark()+"\n"
	files, partition := Files{script: f.script(cmp.Or(f.Program, f.Binary))}, ""
	if f.Partition != "" {
		files[f.Name+".properties"], partition = header+"partition="+inASCII(f.Partition)+"\n", " ${partition}"
	}
	for _, s := range f.Steps {
		job := fmt.Sprintf("%stype=command\ncommand=sh %s %s%s\n", header, script, s.Name, partition)
		if len(s.Needs) > 0 {
			job += "dependencies=" + strings.Join(needs(s), ",") + "\n"
		}
		if s.Retries > 0 {
			job += fmt.Sprintf("retries=%d\nretry.backoff=%d\n", s.Retries, s.Backoff.Milliseconds())
		}
		files[s.Name+".job"] = job
	}
	name := f.Name
	for slices.ContainsFunc(f.Steps, func(s graph.Step) bool { return strings.EqualFold(s.Name, name) }) {
		name += "-flow"
	}
	files[name+".job"] = header + "type=noop\ndependencies=" + strings.Join(lastSteps(f.Steps), ",") + "\n"
	return files, nil
}

// inASCII escapes letters for a Java properties file, which is read as Latin-1.
func inASCII(text string) (escaped string) {
	for _, unit := range utf16.Encode([]rune(text)) {
		if unit < 0x80 {
			escaped += string(rune(unit))
		} else {
			escaped += fmt.Sprintf(`\u%04x`, unit)
		}
	}
	return escaped
}
