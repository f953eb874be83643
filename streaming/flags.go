package streaming

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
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

// readDeclared sets opts.Params and opts.Files from [declaredFlags].
func readDeclared(c *cli.Command, params []param.Param, files []param.SideFile, opts *mapreduce.Options) error {
	opts.Params, opts.Files = map[string]string{}, map[string]string{}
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
		countFlag("reducers", "`N` reducers, and so part files", "1"),
		compressFlag(),
		maxBadFlag(),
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
		Compress: c.String("compress"), MaxBad: c.Int64("max-bad"), Sources: readSources(c, sources),
	}
	// An unset variable in a script must not send a result to stdout.
	if c.IsSet("output") && opts.Output == "" {
		return opts, usage.Errorf("-output is empty")
	}
	return opts, nil
}

// readJob reads [jobFlags].
func readJob(c *cli.Command, j *jobdef.Job) (mapreduce.Options, error) {
	opts, err := readCommon(c, j.SourceNames())
	if err != nil {
		return opts, err
	}
	opts.Overwrite, opts.ReplaceFolders = c.Bool("overwrite"), c.Bool("replace-folders")
	return opts, readDeclared(c, j.Params, j.Files, &opts)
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
