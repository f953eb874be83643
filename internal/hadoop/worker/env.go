package worker

import (
	"context"
	"fmt"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/di"
	"github.com/sluice/sluice/internal/hadoop/contract"
)

const attemptID = "mapreduce.task.attempt.id"

// env reads the properties that Hadoop Streaming exports.
type env func(string) string

func (e env) get(property string) string {
	return e(strings.NewReplacer(".", "_", "-", "_").Replace(property))
}

func (e env) int(property string, otherwise int) int {
	if n, err := strconv.Atoi(e.get(property)); err == nil {
		return n
	}
	return otherwise
}

func (e env) hadoop() bool { return e.get(attemptID) != "" }

// attempt is how many times the task has been tried before.
func (e env) attempt() int { return contract.AttemptNumber(e.get(attemptID)) }

// command gives the words of the command of a role: "map", "combine" or "reduce".
func (e env) command(role string) []string {
	command, _ := url.QueryUnescape(e.get("stream." + role + ".streamprocessor"))
	return strings.Fields(command)
}

// runs reports whether the command of a role has verb as its first argument.
func (e env) runs(role, verb string) bool { return slices.Index(e.command(role), verb) == 1 }

// checkSpelling refuses a path in which Java may have put ? for other characters.
func (w *worker) checkSpelling(path string) error {
	if !strings.ContainsAny(path, "?\ufffd") {
		return nil
	}
	if _, err := w.fs.Stat(context.Background(), path); err == nil {
		return nil
	}
	if contract.UTF8Locale(w.Getenv) {
		return nil
	}
	return fmt.Errorf("under the C locale Hadoop garbles names that are not ASCII, and gave %s: "+
		"add -D mapreduce.map.env=LC_ALL=C.UTF-8 -D mapreduce.reduce.env=LC_ALL=C.UTF-8, and set LC_ALL so for the client", path)
}

func isField[T any](n di.Node) bool { return n.Type == reflect.TypeFor[T]() }
