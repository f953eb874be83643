package hadoop

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/hadoop/contract"
)

// logTime is how long YARN may take to gather a job's logs.
const logTime = 30 * time.Second

// failure explains a job that has failed: by its task's report, or else by that
// task's stderr, or else in Hadoop's words.
func (s *submission) failure(ctx context.Context, job jobState, exit string) error {
	// A job that was killed, or whose master failed, may have reports that a retry outlived.
	if job.failedTask != "" || s.hadoop.local || job.quiet {
		attempts, _ := contract.Names(ctx, s.FS, storage.Join(s.staging, contract.ErrorName("")))
		attempts = slices.DeleteFunc(attempts, func(id string) bool { return !strings.Contains(id, job.failedTask) })
		// The task that failed the job is the one that was tried most often.
		slices.SortStableFunc(attempts, func(a, b string) int { return cmp.Compare(contract.AttemptNumber(a), contract.AttemptNumber(b)) })
		for _, id := range slices.Backward(attempts) {
			if report, err := storage.ReadFile(ctx, s.FS, storage.Join(s.staging, contract.ErrorName(id))); err == nil && len(report) > 0 {
				return fmt.Errorf("%s failed:\n%s", id, report)
			}
		}
	}
	said := strings.Join(slices.Compact(slices.Clone(job.complaints)), "\n  ")
	if job.ID == "" || !job.running && !job.quiet {
		return fmt.Errorf("the hadoop command failed (%s):\n  %s", exit, said)
	}
	err := fmt.Errorf("%s failed; Hadoop says:\n  %s", job.ID, said)
	if job.failedTask == "" && !job.quiet {
		return err
	}
	application := strings.Replace(job.ID, "job_", "application_", 1)
	if words := s.lastWords(ctx, application); words != "" {
		return fmt.Errorf("%w\nand a task's stderr:\n%s", err, s.Hide(words))
	}
	return fmt.Errorf("%w\nsee `yarn logs -applicationId %s`, or %s", err, application, cmp.Or(job.URL, "the ResourceManager's pages"))
}

// lastWords fetches the stderr of a task that died without a report, as one does
// by os.Exit or by a panic in a goroutine of its own.
func (s *submission) lastWords(ctx context.Context, application string) string {
	ctx, cancel := context.WithTimeout(ctx, logTime)
	defer cancel()
	for ctx.Err() == nil {
		logs, err := capture(s.hadoop.exec(ctx, s.hadoop.sibling("yarn"), "logs", "-applicationId", application, "-log_files", "stderr"))
		if words := taskStderr(logs); words != "" || err == nil {
			return words
		}
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
	}
	return ""
}

var (
	stderrLog = regexp.MustCompile(`(?s)Container: (\S+).*?LogContents:\n(.*?)End of LogType:stderr`)
	crashLine = regexp.MustCompile(`(?m)^(?:panic|fatal error): `)
)

// taskStderr picks from `yarn logs` the start of a crash, or else the end of what
// the last task printed.
func taskStderr(logs string) string {
	const most = 30
	var container, words string
	for _, m := range stderrLog.FindAllStringSubmatch(logs, -1) {
		if at := crashLine.FindStringIndex(m[2]); at != nil {
			lines := slices.Collect(strings.Lines(m[2][at[0]:]))
			return strings.TrimSpace(strings.Join(lines[:min(len(lines), most)], ""))
		}
		lines := slices.DeleteFunc(slices.Collect(strings.Lines(m[2])), func(line string) bool {
			return strings.TrimSpace(line) == "" || strings.HasPrefix(line, "log4j:") || strings.HasPrefix(line, "SLF4J")
		})
		if len(lines) > 0 && m[1] > container && !strings.HasSuffix(m[1], "_000001") { // the first is the master
			container, words = m[1], strings.TrimSpace(strings.Join(last(lines, most), ""))
		}
	}
	return words
}
