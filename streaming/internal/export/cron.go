package export

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var cronPresets = []string{"@hourly", "@daily", "@weekly", "@monthly", "@quarterly", "@yearly"}

var cronFields = []struct {
	name        string
	least, most int
	value       string // a pattern for one value
}{
	{"minute", 0, 59, `\d+`},
	{"hour", 0, 23, `\d+`},
	{"day of the month", 1, 31, `\d+w?|l|\?`},
	{"month", 1, 12, `\d+|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec`},
	{"day of the week", 0, 7, `l?\d|sun|mon|tue|wed|thu|fri|sat|\?`},
}

// checkCron refuses a schedule for which Airflow would leave the DAG out, or which
// means something else to it, as one with Quartz's leading seconds does.
func checkCron(schedule string) error {
	if schedule == "" || slices.Contains(cronPresets, schedule) {
		return nil
	}
	fields := strings.Fields(schedule)
	if len(fields) != len(cronFields) {
		return errors.New(`want cron's five fields, such as "15 2 * * *", or one of ` + strings.Join(cronPresets, ", "))
	}
	for i, f := range cronFields {
		pattern := regexp.MustCompile(`(?i)^(?:\*|(` + f.value + `)(?:-(` + f.value + `))?)(?:/0*[1-9]\d*|#[1-5])?$`)
		outside := func(value string) bool {
			n, err := strconv.Atoi(value)
			return !errors.Is(err, strconv.ErrSyntax) && (n < f.least || n > f.most)
		}
		for item := range strings.SplitSeq(fields[i], ",") {
			if match := pattern.FindStringSubmatch(item); match == nil || slices.ContainsFunc(match[1:], outside) {
				return fmt.Errorf("%q is no %s: want *, or values from %d to %d", item, f.name, f.least, f.most)
			}
		}
	}
	return nil
}
