package streaming

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/internal/spec/usage"
	"github.com/sluice/sluice/internal/wiring/param"
	"github.com/sluice/sluice/mapreduce"
)

// ownCategory heads the flags that a job declares, in -help.
const ownCategory = "of this job"

// declaredFlags are the flags of parameters and side files.
func declaredFlags(params []param.Param, files []param.SideFile) (flags []cli.Flag) {
	for _, p := range params {
		switch value, isBool := p.Default.(bool); {
		case p.Secret:
			flags = append(flags, &cli.StringFlag{Name: p.Flag(), Category: ownCategory, Usage: fmt.Sprintf("`FILE` holding a secret, or set $%s: %s", p.Env(), p.Doc)})
		case p.Required && !isBool:
			flags = append(flags, &cli.StringFlag{Name: p.Flag(), Category: ownCategory, Usage: p.Doc + " (required)"})
		case isBool:
			flags = append(flags, &cli.BoolFlag{Name: p.Flag(), Category: ownCategory, Usage: p.Doc, Value: value, DefaultText: strconv.FormatBool(value)})
		default:
			text := param.Text(p.Default)
			if _, isString := p.Default.(string); isString && text != "" {
				text = strconv.Quote(text)
			}
			flags = append(flags, &cli.StringFlag{Name: p.Flag(), Category: ownCategory, Usage: p.Doc, DefaultText: text})
		}
	}
	for _, f := range files {
		flags = append(flags, &cli.StringFlag{Name: param.Flag(f.Name), Category: ownCategory, Usage: "`PATH` of a side file: " + f.Doc, OnlyOnce: true})
	}
	return flags
}

// readDeclared sets opts.Params and opts.Files from [declaredFlags], which win over [paramsFlag].
func readDeclared(ctx context.Context, c *cli.Command, params []param.Param, files []param.SideFile, opts *mapreduce.Options) (err error) {
	if opts.Params, err = readParams(ctx, c, params); err != nil {
		return err
	}
	opts.Files = map[string]string{}
	for _, p := range params {
		switch secret := os.Getenv(p.Env()); {
		case p.Secret && c.IsSet(p.Flag()):
			text, err := os.ReadFile(c.String(p.Flag()))
			if err != nil {
				return fmt.Errorf("-%s: %w", p.Flag(), err)
			}
			opts.Params[p.Name] = strings.TrimRight(string(text), "\r\n")
		case p.Secret && secret != "": // a scheduler leaves one that it lacks empty
			opts.Params[p.Name] = secret
		case c.IsSet(p.Flag()):
			opts.Params[p.Name] = fmt.Sprint(c.Value(p.Flag()))
		}
	}
	for _, f := range files {
		if c.IsSet(param.Flag(f.Name)) {
			opts.Files[f.Name] = c.String(param.Flag(f.Name))
		}
	}
	return nil
}

const pathsUsage = "`PATH` of a file, folder or glob, an hdfs:// URL, or - for stdin; may be repeated"

// commonFlags are what run and submit take for any program.
func commonFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "output", Usage: "`DIR` for the result, written all or nothing", OnlyOnce: true},
		partitionFlag(),
		paramsFlag(),
		&cli.BoolFlag{Name: "allow-empty", Usage: "let an input with no records replace a result"},
		countFlag("reducers", "`N` reducers, and so part files", "1"),
		compressFlag(),
		&cli.StringFlag{Name: "max-bad", Usage: "let `N` bad records through, or a share such as 0.1%, keeping them under _bad in the output"},
		&cli.StringFlag{Name: "sample", Usage: "read only a `SHARE` of the records, such as 1%"},
		&cli.StringFlag{Name: "cpuprofile", Usage: "write a CPU profile to `FILE`"},
		&cli.StringFlag{Name: "memprofile", Usage: "write a profile of allocations to `FILE`"},
		&cli.StringFlag{Name: "report", Usage: "write the outcome, times and counters to `FILE`, as JSON"},
		&cli.BoolFlag{Name: "quiet", Usage: "print no progress and no counters"},
	}
}

// decimal keeps a padded 010 from being read as 8.
var decimal = cli.IntegerConfig{Base: 10}

// countFlag refuses 0, which an engine would take for its default.
func countFlag(name, usage, defaultText string) cli.Flag {
	return &cli.IntFlag{Name: name, Usage: usage, DefaultText: defaultText, Config: decimal, Validator: func(n int) error {
		if n < 1 {
			return errors.New("want 1 or more")
		}
		return nil
	}}
}

func partitionFlag() cli.Flag {
	return &cli.StringFlag{Name: "partition", OnlyOnce: true, Usage: "own the folders `NAME=VALUE`, such as dt=2027-01-03, or each day of dt=FIRST..LAST"}
}

func readPartition(c *cli.Command) (string, error) { return nonEmpty(c, "partition") }

// nonEmpty is [builtin] where an unset variable in a script must not change what a run does.
func nonEmpty(c *cli.Command, name string) (string, error) {
	text, set := builtin(c, name)
	if set && text == "" {
		return "", usage.Errorf("-%s is empty", name)
	}
	return text, nil
}

func compressFlag() cli.Flag {
	return &cli.StringFlag{Name: "compress", Usage: "compress the output with `CODEC`: gzip or zstd"}
}

func maxBadFlag() cli.Flag {
	return &cli.Int64Flag{Name: "max-bad", Config: decimal, Usage: "let `N` bad records through, keeping them under _bad in the output"}
}

// inputFlags are -input, if it is used, and a flag for each named source.
func inputFlags(input bool, sources []string) (flags []cli.Flag) {
	if input {
		flags = append(flags, &cli.StringSliceFlag{Name: "input", Usage: pathsUsage})
	}
	for _, name := range sources {
		flags = append(flags, &cli.StringSliceFlag{Name: param.Flag(name), Category: ownCategory, Usage: pathsUsage})
	}
	return flags
}

// jobFlags are what run and submit take for a job.
func jobFlags(j *jobdef.Job) []cli.Flag {
	flags := inputFlags(!j.IsJoin(), j.SourceNames())
	flags = append(append(flags, commonFlags()...), &cli.BoolFlag{Name: "overwrite", Usage: "replace the output, once the new result is whole"})
	if j.End.HasFolders() {
		flags = append(flags, &cli.BoolFlag{Name: "replace-folders", Usage: "replace just the folders that this run writes"})
	}
	return append(flags, declaredFlags(j.Params, j.Files)...)
}

// readCommon reads [commonFlags] and [inputFlags].
func readCommon(c *cli.Command, sources []string) (mapreduce.Options, error) {
	opts := mapreduce.Options{
		Input: c.StringSlice("input"), Output: c.String("output"), Reducers: c.Int("reducers"),
		Compress: c.String("compress"), Sources: readSources(c, sources), AllowEmpty: builtinSwitch(c, "allow-empty"),
	}
	var err error
	if text := c.String("max-bad"); strings.HasSuffix(text, "%") {
		opts.MaxBadShare, err = parseShare(text)
	} else if c.IsSet("max-bad") {
		opts.MaxBad, err = strconv.ParseInt(text, 10, 64)
	}
	if err != nil {
		return opts, usage.Errorf("-max-bad: want a whole number, or a share such as 0.1%%")
	}
	if text, set := builtin(c, "sample"); set {
		if opts.Sample, err = parseShare(text); err != nil || opts.Sample == 0 {
			return opts, usage.Errorf("-sample: want a share above 0, such as 1%%")
		}
	}
	if opts.Partition, err = readPartition(c); err != nil {
		return opts, err
	}
	// An unset variable in a script must not send a result to stdout.
	if c.IsSet("output") && opts.Output == "" {
		return opts, usage.Errorf("-output is empty")
	}
	return opts, nil
}

// parseShare moves the point in the text, since a division would round once more.
func parseShare(text string) (float64, error) {
	number, ok := strings.CutSuffix(text, "%")
	if !ok {
		return 0, strconv.ErrSyntax
	}
	return strconv.ParseFloat(number+"e-2", 64)
}

func isOwn(f cli.Flag) bool { return f.(cli.CategorizableFlag).GetCategory() == ownCategory }

// yield drops each flag whose name a job has declared for itself.
func yield(flags []cli.Flag) []cli.Flag {
	return slices.DeleteFunc(slices.Clone(flags), func(f cli.Flag) bool {
		return !isOwn(f) && slices.ContainsFunc(flags, func(own cli.Flag) bool { return isOwn(own) && own.Names()[0] == f.Names()[0] })
	})
}

// builtin gives the value of a string flag, unless that has yielded to the job's own.
func builtin(c *cli.Command, name string) (value string, set bool) {
	if !c.IsSet(name) || hasOwn(c, name) {
		return "", false
	}
	return c.String(name), true
}

// builtinSwitch is [builtin] for a switch.
func builtinSwitch(c *cli.Command, name string) bool { return !hasOwn(c, name) && c.Bool(name) }

func hasOwn(c *cli.Command, name string) bool {
	return slices.ContainsFunc(c.Flags, func(f cli.Flag) bool { return isOwn(f) && f.Names()[0] == name })
}

// readJob reads [jobFlags].
func readJob(ctx context.Context, c *cli.Command, j *jobdef.Job) (mapreduce.Options, error) {
	opts, err := readCommon(c, j.SourceNames())
	if err != nil {
		return opts, err
	}
	opts.Overwrite, opts.ReplaceFolders = c.Bool("overwrite"), c.Bool("replace-folders")
	return opts, readDeclared(ctx, c, j.Params, j.Files, &opts)
}

// readSources reads the path flags of a join.
func readSources(c *cli.Command, names []string) map[string][]string {
	sources := map[string][]string{}
	for _, name := range names {
		sources[name] = c.StringSlice(param.Flag(name))
	}
	return sources
}

// memoryFlag leaves the default to the engine if value is empty.
func memoryFlag(value string) cli.Flag {
	return &cli.StringFlag{Name: "memory", Value: value, DefaultText: cmp.Or(value, "a quarter of what the process may use"), Usage: "`SIZE` of the memory for records, such as 64M or 2G"}
}

// readMemory reads [memoryFlag].
func readMemory(c *cli.Command) (int64, error) {
	text := c.String("memory")
	if text == "" && !c.IsSet("memory") {
		return 0, nil
	}
	number := strings.TrimSuffix(strings.TrimSuffix(strings.ToUpper(text), "B"), "I")
	if unit := strings.IndexAny(number, "KMGT"); unit > 0 && unit == len(number)-1 {
		size, err := strconv.ParseFloat(number[:unit], 64)
		size = math.Ldexp(size, 10*(1+strings.IndexByte("KMGT", number[unit])))
		if err == nil && size >= 1<<10 && size < 1<<60 {
			return int64(size), nil
		}
	}
	return 0, usage.Errorf("-memory %q: want a size with a unit, such as 64M or 2G", text)
}
