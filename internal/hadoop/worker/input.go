package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/hadoop/contract"
	"github.com/sluice/sluice/internal/jobdef"
	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/spec/usage"
	"github.com/sluice/sluice/internal/wiring/param"
	"github.com/sluice/sluice/mapreduce"
)

type opener func(contract.Piece) jobdef.OpenSplit

// input says what the map task is to read, and how.
func (w *worker) input(ctx context.Context) (a contract.Assignment, open opener, err error) {
	switch {
	case !w.env.hadoop():
		a.Source, err = w.source(func(pattern string) bool { return pattern == storage.Stdin },
			"in a pipe, name the source on stdin by giving its flag the path -")
		a.Pieces = []contract.Piece{{}}
		return a, func(contract.Piece) jobdef.OpenSplit {
			return jobdef.Whole{File: storage.Stdin, Reader: w.Options.Stdin}
		}, err
	case w.submitted && w.manifest.Feed != nil:
		return w.fedInput()
	case w.submitted && w.number < len(w.manifest.Assignments):
		a = w.manifest.Assignments[w.number]
	case w.submitted:
		line, err := io.ReadAll(w.Options.Stdin)
		if err == nil {
			a, err = contract.Decode[contract.Assignment](line)
		}
		if err != nil {
			return a, nil, fmt.Errorf("reading the task's assignment: %w", err)
		}
	default:
		return w.hadoopInput(ctx)
	}
	storage.InOrder(len(a.Pieces), func(i int) *storage.Split { return &a.Pieces[i].Split })
	return a, w.openFile(ctx), nil
}

func (w *worker) openFile(ctx context.Context) opener {
	return func(p contract.Piece) jobdef.OpenSplit {
		source := p.Source(ctx, countingStorage{w.fs, &w.moved})
		// Without -max-bad only a task that fails asks for a line's number.
		if dir, err := w.sharedDir("_lines"); err == nil && w.manifest.MaxBad > 0 {
			source.Lines = lineCounts{ctx, w.fs, dir}
		}
		return source
	}
}

// source picks the one source of a join that has a path for which is holds.
func (w *worker) source(is func(pattern string) bool, advice string) (int, error) {
	if !w.Job.IsJoin() {
		return 0, nil
	}
	var found []int
	var flags []string
	for i, s := range w.Job.Sources {
		flags = append(flags, "-"+param.Flag(s.Name))
		if slices.ContainsFunc(w.Options.Sources[s.Name], is) {
			found = append(found, i)
		}
	}
	if len(found) != 1 {
		return 0, usage.Errorf("job %s is a join, and the input must belong to exactly one of %s: %s", w.Job.Name, strings.Join(flags, ", "), advice)
	}
	return found[0], nil
}

// errUnplanned is a file that Hadoop feeds though it is no input, as one in a hidden folder is.
var errUnplanned = errors.New("the file is not an input")

// fedInput is the input of a task of submit to which Hadoop feeds lines.
func (w *worker) fedInput() (a contract.Assignment, _ opener, _ error) {
	feed, name := w.manifest.Feed, w.env.get("mapreduce.map.input.file")
	split := contract.FedSplit{File: feed.Find(name)}
	if split.File < 0 {
		return a, nil, cmp.Or(w.checkSpelling(name), errUnplanned)
	}
	// Submit notices if these are missing.
	split.Start, _ = strconv.ParseInt(w.env.get("mapreduce.map.input.start"), 10, 64)
	split.Length, _ = strconv.ParseInt(w.env.get("mapreduce.map.input.length"), 10, 64)
	w.fed = append(w.fed, split)
	piece := contract.Piece{Number: feed.Number(split)}
	piece.Path, piece.Name, piece.Start = feed.Files[split.File].Path, feed.Files[split.File].Name, split.Start
	return contract.Assignment{Number: piece.Number, Pieces: []contract.Piece{piece}}, func(p contract.Piece) jobdef.OpenSplit {
		return &stdinSplit{Piece: p, stdin: w.Options.Stdin}
	}, nil
}

// hadoopInput is the input of a task of a hand-typed command.
func (w *worker) hadoopInput(ctx context.Context) (a contract.Assignment, _ opener, err error) {
	class := w.env.get("mapred.input.format.class")
	class = class[strings.LastIndexByte(class, '.')+1:]
	file := w.env.get("mapreduce.map.input.file")
	if err := w.checkSpelling(file); err != nil {
		return a, nil, err
	}
	if (file == "" || strings.HasPrefix(class, "Combine")) && (w.Job.IsJoin() || injects[mapreduce.Task](w.wiring, spec.Map)) {
		return a, nil, fmt.Errorf("job %s must know the file of each record, which %s does not tell: leave -inputformat out, or use submit, which packs small files itself", w.Job.Name, class)
	}
	a.Number = w.number
	a.Source, err = w.source(func(pattern string) bool {
		_, ok := storage.Below(w.absolute(pattern), file)
		return ok
	}, "give the mapper each source's flag with the same paths as -input, one of which holds "+file)
	if err != nil {
		return a, nil, err
	}
	piece := contract.Piece{Number: w.number}
	piece.Path, piece.Name, piece.Original = file, w.nameOf(file), strings.TrimPrefix(file, "file:")
	piece.Start, _ = strconv.ParseInt(w.env.get("mapreduce.map.input.start"), 10, 64)
	a.Pieces = []contract.Piece{piece}

	plainFormat := class == "" || class == "TextInputFormat"
	splitting := w.Job.Sources[a.Source].Splitting
	// Hadoop knows an extension in lower case only, and not .xz, and would feed compressed bytes.
	undecoded := path.Ext(file) == ".xz" || storage.Compressed(file) && path.Ext(file) != strings.ToLower(path.Ext(file))
	if splitting == mapreduce.ByLine && !undecoded && (contract.CanFeed(file) || !plainFormat) {
		return a, func(p contract.Piece) jobdef.OpenSplit {
			return &stdinSplit{Piece: p, stdin: w.Options.Stdin, keyed: w.sendsOffsets(class)}
		}, nil
	}
	why := "the format of job " + w.Job.Name + " needs more than lines, so it reads the file itself"
	if splitting == mapreduce.ByLine {
		why = "job " + w.Job.Name + " reads a " + path.Ext(file) + " file itself, since Hadoop may misread one in silence"
	}
	if !plainFormat {
		return a, nil, fmt.Errorf("%s, which it cannot do under %s: leave -inputformat out", why, class)
	}
	if a.Pieces, err = w.locate(ctx, piece, splitting); err != nil {
		return a, nil, fmt.Errorf("%s: %w", why, err)
	}
	return a, w.openFile(ctx), nil
}

// locate gives what of the file belongs to the byte range that Hadoop names. A
// file that we do not split, such as bzip2, all belongs to the first.
func (w *worker) locate(ctx context.Context, p contract.Piece, splitting mapreduce.Splitting) ([]contract.Piece, error) {
	length, err := strconv.ParseInt(w.env.get("mapreduce.map.input.length"), 10, 64)
	if err != nil {
		return nil, errors.New("the environment names no file and byte range")
	}
	files, err := storage.List(ctx, w.fs, []string{p.Path})
	if err := cmp.Or(err, storage.Pin(ctx, w.fs, files)); err != nil || len(files) != 1 {
		return nil, cmp.Or(err, fmt.Errorf("%s is no longer a file", p.Path))
	}
	p.Size, p.ModTime, p.Version, p.End, p.Stride = files[0].Size, files[0].ModTime, files[0].Version, p.Start+length, length
	uncut := splitting == mapreduce.ByFile || storage.Compressed(p.Path)
	if uncut && p.Start > 0 {
		return nil, nil
	}
	if uncut || p.End >= p.Size {
		p.End = math.MaxInt64
	}
	return []contract.Piece{p}, nil
}

// sendsOffsets reports whether each line on stdin starts with "offset TAB". The
// key of any other input format is part of the record.
func (w *worker) sendsOffsets(class string) bool {
	switch ignore := strings.ToLower(strings.TrimSpace(w.env.get("stream.map.input.ignoreKey"))); class {
	case "", "TextInputFormat":
		return ignore == "false"
	case "NLineInputFormat", "CombineTextInputFormat", "FixedLengthInputFormat", "DeprecatedLzoTextInputFormat":
		return ignore != "true"
	}
	return false
}

// absolute resolves a path as Hadoop resolves an -input.
func (w *worker) absolute(pattern string) string {
	if storage.IsURL(pattern) || strings.HasPrefix(pattern, "/") {
		return pattern
	}
	return w.env.get("mapreduce.job.working.dir") + "/" + pattern
}

// nameOf gives a file's path below the -input that holds it.
func (w *worker) nameOf(file string) string {
	// A comma or a backslash in a path has a backslash before it.
	list := strings.NewReplacer(`\\`, `\`, `\,`, ",", ",", "\x00").Replace(w.env.get("mapreduce.input.fileinputformat.inputdir"))
	for input := range strings.SplitSeq(list, "\x00") {
		if name, ok := storage.Below(input, file); ok && input != "" {
			return name
		}
	}
	return path.Base(file)
}
