package conf

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/user"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// renamed gives the current names of the old ones that matter to Sluice.
var renamed = map[string]string{
	"fs.default.name":                      "fs.defaultFS",
	"dfs.block.size":                       "dfs.blocksize",
	"dfs.umaskmode":                        "fs.permissions.umask-mode",
	"dfs.federation.nameservices":          "dfs.nameservices",
	"mapred.reduce.tasks":                  "mapreduce.job.reduces",
	"mapred.text.key.partitioner.options":  "mapreduce.partition.keypartitioner.options",
	"map.output.key.field.separator":       "mapreduce.map.output.key.field.separator",
	"mapred.output.compress":               "mapreduce.output.fileoutputformat.compress",
	"mapred.line.input.format.linespermap": "mapreduce.input.lineinputformat.linespermap",
	"mapred.max.map.failures.percent":      "mapreduce.map.failures.maxpercent",
	"mapred.max.reduce.failures.percent":   "mapreduce.reduce.failures.maxpercent",
	"mapred.linerecordreader.maxlength":    "mapreduce.input.linerecordreader.line.maxlength",
	"mapred.max.split.size":                "mapreduce.input.fileinputformat.split.maxsize",
	"mapred.job.name":                      "mapreduce.job.name",
}

func current(name string) string { return cmp.Or(renamed[name], name) }

// Merge lays settings over one another, under their current names.
func Merge(layers ...map[string]string) map[string]string {
	all := map[string]string{}
	for _, layer := range layers {
		for _, name := range slices.Sorted(maps.Keys(layer)) {
			all[current(name)] = layer[name]
		}
	}
	return all
}

var (
	variable    = regexp.MustCompile(`\$\{[^${}\s]+\}`)
	envVariable = regexp.MustCompile(`^env\.([^-]+?)(?:(:?-)(.*))?$`)
)

// Expand replaces the variables in value as Hadoop does: one at a time and at
// most 20 times, up to the first that is unknown.
func (s Site) Expand(value string) string {
	for range 20 {
		ref := variable.FindString(value)
		if ref == "" {
			break
		}
		text, ok := s.lookUp(ref[2 : len(ref)-1])
		if !ok {
			break
		}
		value = strings.Replace(value, ref, text, 1)
	}
	return value
}

// lookUp tries the environment, then Java's system properties, then the site.
func (s Site) lookUp(name string) (string, bool) {
	if m := envVariable.FindStringSubmatch(name); m != nil {
		text, ok := os.LookupEnv(m[1])
		if m[2] == "-" && !ok || m[2] == ":-" && text == "" {
			return m[3], true
		}
		return text, ok
	}
	for _, option := range slices.Backward(strings.Fields(os.Getenv("HADOOP_OPTS") + " " + os.Getenv("HADOOP_CLIENT_OPTS"))) {
		if text, ok := strings.CutPrefix(option, "-D"+name+"="); ok {
			return text, true
		}
	}
	if name == "user.name" || name == "user.home" {
		if u, err := user.Current(); err == nil {
			return map[string]string{"user.name": u.Username, "user.home": u.HomeDir}[name], true
		}
	}
	text, ok := s[current(name)]
	return text, ok
}

// Number reads a property such as 3 or 128m. One that is not set is 0.
func (s Site) Number(name string) (int64, error) {
	digits, shift := strings.ToLower(cmp.Or(s[name], "0")), 0
	if i := strings.IndexByte("kmgtpe", digits[len(digits)-1]); i >= 0 {
		digits, shift = digits[:len(digits)-1], 10*(i+1)
	}
	n, err := strconv.ParseUint(digits, 10, 63-shift)
	if err != nil {
		return 0, fmt.Errorf("%s is %q, which is not a number such as 3 or 128m", name, s[name])
	}
	return int64(n) << shift, nil
}

var umaskClause = regexp.MustCompile(`^\s*([ugoa]*)([-+=])([rwx]*)\s*$`)

// Umask reads the umask: the bits to clear in octal, or those to keep in letters.
func (s Site) Umask() (fs.FileMode, error) {
	const name = "fs.permissions.umask-mode"
	if mask, err := strconv.ParseUint(cmp.Or(s[name], "022"), 8, 9); err == nil {
		return fs.FileMode(mask), nil
	}
	bits := func(letters string) (mode fs.FileMode) {
		for _, c := range letters {
			mode |= map[rune]fs.FileMode{'u': 0o700, 'g': 0o070, 'o': 0o007, 'a': 0o777, 'r': 0o444, 'w': 0o222, 'x': 0o111}[c]
		}
		return mode
	}
	mask := fs.ModePerm
	for clause := range strings.SplitSeq(s[name], ",") {
		m := umaskClause.FindStringSubmatch(clause)
		if m == nil {
			return 0, fmt.Errorf("%s is %q, which is not a umask such as 022 or u=rwx,g=rx,o=", name, s[name])
		}
		who := bits(cmp.Or(m[1], "a"))
		if mask |= who; m[2] != "-" {
			mask &^= who & bits(m[3])
		}
	}
	return mask, nil
}
