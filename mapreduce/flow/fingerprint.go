package flow

import (
	"cmp"
	"context"
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math"
	"os"
	"os/exec"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/internal/spec/usage"
	"github.com/sluice/sluice/internal/task"
	"github.com/sluice/sluice/internal/wiring/param"
	"github.com/sluice/sluice/mapreduce"
)

// hashedSize is the size up to which a local file is judged by its content: a
// small one can be rewritten within one tick of the clock.
const hashedSize = 256 << 10

var binaryStamp = sync.OnceValues(func() (string, error) {
	// On Linux this is the running code, even if the file has been replaced.
	if stamp, err := hashFile("/proc/self/exe"); err == nil {
		return stamp, nil
	}
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	return hashFile(path)
})

func hashFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return hex.EncodeToString(hash.Sum(nil)), cmp.Or(err, file.Close())
}

func stamp(f storage.File) (string, error) {
	times := fmt.Sprint(f.Size, " ", f.ModTime.UnixNano())
	if storage.IsURL(f.Path) {
		return times + f.ETag, nil // a bucket's times are in whole seconds
	}
	if f.Size <= hashedSize {
		return hashFile(f.Path)
	}
	info, err := os.Stat(f.Path)
	if err != nil {
		return "", err
	}
	return times + changeTime(info), nil
}

// digest sums up the names, sizes and times of a step's files.
func (r *run) digest(ctx context.Context, dir string) (string, error) {
	if _, err := r.fs.Stat(ctx, storage.Join(dir, successFile)); err != nil {
		return "", err
	}
	files, err := storage.List(storage.EvenStale(ctx), r.fs, []string{dir})
	hash := sha256.New()
	for _, f := range files {
		fmt.Fprintf(hash, "%q %d %d%s\n", f.Name, f.Size, f.ModTime.UnixNano(), f.ETag)
	}
	return hex.EncodeToString(hash.Sum(nil)), err
}

// fingerprintOf lists what the result of n depends on, given how it would be run.
func (r *run) fingerprintOf(ctx context.Context, n *node, call call) (fp fingerprint, err error) {
	// One binary may hold several flows, whose steps have the same names.
	fp = fingerprint{flowKey: r.Name}
	if r.Sample > 0 {
		fp[sampleKey] = task.Percent(r.Sample)
	}
	for _, needed := range n.needs {
		fp["the output of "+needed.name] = r.entryOf(needed).ID
		if content := r.entryOf(needed).Content; content != "" && n.judgesContent(needed) {
			fp["the output of "+needed.name] = content
		}
	}
	if n.version != "" {
		fp["its version"], fp["the type of its records"] = n.version, n.recordTypes()
	}
	if n.job == nil {
		fp["the command"] = fmt.Sprintf("%q", call.args)
	} else if err := r.addJob(fp, n, call.Options); err != nil {
		return nil, err
	}
	if r.test.Commands == nil && !n.isJob() {
		r.addNamedFiles(fp, call)
	}
	for what, patterns := range call.outside {
		only := storage.Select(r.test.Partition)
		if strings.HasPrefix(what, sideFileKey) {
			only = nil
		}
		files, err := r.list(ctx, patterns, only)
		if err != nil {
			return nil, err
		}
		var paths []string
		for _, f := range files {
			if err := r.checkInput(f); err != nil {
				return nil, err
			}
			state, err := stamp(f)
			if err := cmp.Or(err, r.inputs.note(n, f.Path, state)); err != nil {
				return nil, err
			}
			paths = append(paths, f.Path)
			// A file may be given twice, and a mapper can see its name.
			fp[what+" "+strings.ToValidUTF8(f.Path, "?")] += strconv.Quote(f.Name) + state
		}
		if err := r.inputs.note(n, "what is in "+strings.Join(patterns, ", ")+selected(only), strings.Join(paths, "\x00")); err != nil {
			return nil, err
		}
	}
	return fp, nil
}

func selected(only *storage.Selection) string {
	if only == nil {
		return ""
	}
	return " for " + string(only.Partition)
}

// namedFile starts the keys of [run.addNamedFiles].
const namedFile = "the file "

// addNamedFiles adds what a function or command may read besides its inputs: the
// program, a script among its arguments, and hidden files such as __init__.py in a
// folder of Reads. One that cannot be read is the step's error to report.
func (r *run) addNamedFiles(fp fingerprint, c call) {
	add := func(what, path string) {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && !storage.Within(path, r.Output) {
			fp[strings.ToValidUTF8(what, "?")], _ = stamp(storage.File{Path: path, Size: info.Size(), ModTime: info.ModTime()})
		}
	}
	for i, arg := range c.args {
		if i > 0 {
			add(namedFile+arg, arg)
		} else if program, err := exec.LookPath(arg); err == nil {
			add("the program", program)
		}
	}
	for _, dir := range c.outside["input"] {
		_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, _ error) error {
			if name != "." && slices.ContainsFunc(strings.Split(name, "/"), storage.Hidden) {
				add(namedFile+storage.Join(dir, name), storage.Join(dir, name))
			}
			return nil
		})
	}
}

// takeNamedFiles takes their state from after the run, since the step may write them too.
func (fp fingerprint) takeNamedFiles(after fingerprint) {
	maps.DeleteFunc(fp, func(what, _ string) bool { return strings.HasPrefix(what, namedFile) })
	for what, state := range after {
		if strings.HasPrefix(what, namedFile) {
			fp[what] = state
		}
	}
}

// forced says why n must run whatever its record says, if it must.
func (r *run) forced(n *node, c call) string {
	paths := slices.Concat(slices.Collect(maps.Values(c.outside))...)
	switch i := slices.IndexFunc(paths, r.fs.Foreign); {
	case r.Force:
		return "-force"
	case n.always:
		return "it always runs"
	case i >= 0:
		return fmt.Sprintf("only Hadoop can see whether %s has changed", paths[i])
	}
	return ""
}

func (r *run) addJob(fp fingerprint, n *node, opts mapreduce.Options) (err error) {
	if r.test.Commands == nil && n.version == "" {
		if fp["the binary"], err = binaryStamp(); err != nil {
			return err
		}
	}
	fp["the job"] = n.job.Name
	fp[formKey] = fmt.Sprint(opts.Reducers, opts.Compress, 0, n.job.ExactOutput) // as version 1 of the ledger spells it
	if n.loop != nil {
		fp["the number of rounds"] = strconv.Itoa(n.loop.most)
		// A loop resumes past rounds that it does not judge again. For a job, see tooBad.
		if opts.MaxBad > 0 || opts.MaxBadShare > 0 {
			fp["-max-bad"] = fmt.Sprint(opts.MaxBad, opts.MaxBadShare)
		}
		if n.finish.ExactOutput { // n.job writes the rounds, which are always exact
			fp[readerKey] = "true"
		}
	}
	if fields := setFields(n.job); fields != "" && r.test.Commands == nil {
		fp["a field of its mapper or reducer"] = r.slowHash(n, fields)
	}
	for _, p := range n.job.Params {
		value, given := opts.Params[p.Name]
		if !given {
			value = param.Text(p.Default)
		}
		if p.Secret {
			value = r.slowHash(n, value)
		}
		fp["parameter "+p.Name] = strconv.Quote(value)
	}
	return nil
}

// tooBad says why this run would not have let the bad records of e through, if so.
// Any limit that allows them gives the same result.
func (r *run) tooBad(n *node, e entry) string {
	if n.isJob() && n.loop == nil && task.TooBad(e.Counters[task.Group], r.mostBad(), r.MaxBadShare) != nil {
		return "it left out more bad records than -max-bad allows"
	}
	return ""
}

// mostBad is how many bad records a job may have, whatever their share.
func (r *run) mostBad() int64 {
	if r.MaxBadShare > 0 && r.MaxBad == 0 {
		return math.MaxInt64
	}
	return r.MaxBad
}

// slowHash is salted too, so that the ledger is no help in guessing a secret.
func (r *run) slowHash(n *node, text string) string {
	key, _ := pbkdf2.Key(sha256.New, text, []byte(r.Output+"\x00"+n.name), 200_000, 16) // only a wrong length fails
	return hex.EncodeToString(key)
}

// addresses finds those of functions and time zones, which differ between runs.
var addresses = regexp.MustCompile(`\)\((0x[0-9a-f]+|nil)\)`)

// setFields spells the workers of j that main has given values, such as today's date.
func setFields(j *jobdef.Job) (text string) {
	var workers []any
	for _, s := range j.Sources {
		workers = append(workers, s.Mapper.Targets()...)
	}
	if j.Reducer != nil {
		workers = append(workers, j.Reducer.Targets()...)
	}
	spell := func(v any) string { return addresses.ReplaceAllString(fmt.Sprintf("%#v", v), ")") }
	for _, w := range workers {
		if spell(w) != spell(reflect.New(reflect.TypeOf(w).Elem()).Interface()) {
			text += spell(w)
		}
	}
	return text
}

func (r *run) checkInput(f storage.File) error {
	switch {
	case f.Size < 0:
		return usage.Errorf("%s is a pipe, and a flow must be able to read its input again", f.Path)
	case storage.Within(f.Path, r.Output):
		return usage.Errorf("the input %s lies in the flow's output", f.Path)
	}
	return nil
}
