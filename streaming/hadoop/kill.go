package hadoop

import (
	"cmp"
	"context"
	"maps"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/files/storage"
)

// tagsSetting marks the job on YARN, where it can then be found whatever the client logs.
const tagsSetting = "mapreduce.job.tags"

// yarnApplication gives a `yarn application` command.
func (s *submission) yarnApplication(args ...string) []string {
	h := *s.hadoop
	h.settings = maps.Clone(h.settings)
	maps.DeleteFunc(h.settings, func(name, _ string) bool { return !strings.HasPrefix(name, "yarn.") })
	return h.words(h.sibling("yarn"), "application", args...)
}

var listedApplication = regexp.MustCompile(`(?m)^\s*application(_\d+_\d+)\s.*\s(UNDEFINED|SUCCEEDED|FAILED|KILLED|ENDED)\s`)

// findByTag asks YARN for a job of which the client has said nothing. The id is
// empty if none was submitted.
func (s *submission) findByTag(ctx context.Context) (id string, ended bool, _ error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTime)
	defer cancel()
	list := s.yarnApplication("-list", "-appStates", "ALL", "-appTags", s.tag)
	out, err := capture(s.hadoop.exec(ctx, list[0], list[1:]...))
	if m := listedApplication.FindStringSubmatch(out); m != nil {
		return "job" + m[1], m[2] != "UNDEFINED", nil
	}
	return "", false, err
}

// killByTag is a command that kills the job before its id is known.
func (s *submission) killByTag() []string {
	return []string{"sh", "-c", "for id in $(" + shellWords(s.yarnApplication("-list", "-appTags", s.tag)) +
		` | sed -n 's/^ *\(application_[0-9_]*\).*/\1/p'); do ` + shellWords(s.yarnApplication("-kill")) + ` "$id"; done`}
}

func (s *submission) kill(ctx context.Context, id string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	commands := s.killCommands(id)
	_, err := capture(s.hadoop.exec(ctx, commands[0][0], commands[0][1:]...))
	_, _ = capture(s.hadoop.exec(ctx, commands[1][0], commands[1][1:]...)) // mostly there is nothing to remove
	return err
}

// killCommands kill a job, and remove Hadoop's copies of the shipped files, which
// it keeps for a job that had not started.
func (s *submission) killCommands(id string) [2][]string {
	root := cmp.Or(s.hadoop.conf["yarn.app.mapreduce.am.staging-dir"], "/tmp/hadoop-yarn/staging")
	user := cmp.Or(os.Getenv("HADOOP_PROXY_USER"), os.Getenv("HADOOP_USER_NAME"), s.hadoop.conf.Expand("${user.name}"))
	return [2][]string{
		s.hadoop.words(s.hadoop.sibling("mapred"), "job", "-kill", id),
		s.hadoop.words(s.hadoop.command, "fs", "-rm", "-r", "-f", "-skipTrash", storage.Join(root, user, ".staging", id)),
	}
}
