package flow

import (
	"cmp"
	"context"
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/spec/usage"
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
	if storage.Scheme(f.Path) != "" {
		return times, nil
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
	files, err := storage.List(ctx, r.fs, []string{dir})
	hash := sha256.New()
	for _, f := range files {
		fmt.Fprintf(hash, "%q %d %d\n", f.Name, f.Size, f.ModTime.UnixNano())
	}
	return hex.EncodeToString(hash.Sum(nil)), err
}

// basisOf lists what the result of n depends on, given how it would be run.
func (r *run) basisOf(ctx context.Context, n *node, call call) (b basis, err error) {
	// One binary may hold several flows, whose steps have the same names.
	b = basis{"the flow": r.Name}
	for _, needed := range n.needs {
		b["the output of "+needed.name] = r.entryOf(needed).ID
	}
	if n.job == nil {
		b["the command"] = fmt.Sprintf("%q", call.args)
		// A program that is missing is the step's error to report, and to retry.
		if program, err := exec.LookPath(call.args[0]); err == nil && r.test.Commands == nil {
			if info, err := os.Stat(program); err == nil {
				b["the program"], _ = stamp(storage.File{Path: program, Size: info.Size(), ModTime: info.ModTime()})
			}
		}
	} else if err := r.addJob(b, n, call.Options); err != nil {
		return nil, err
	}
	for what, patterns := range call.outside {
		files, err := storage.List(ctx, r.fs, slices.DeleteFunc(slices.Clone(patterns), r.fs.Foreign))
		if err != nil {
			return nil, err
		}
		for _, f := range files {
			if err := r.checkInput(f); err != nil {
				return nil, err
			}
			state, err := stamp(f)
			if err != nil {
				return nil, err
			}
			// A file may be given twice, and a mapper can see its name.
			b[what+" "+strings.ToValidUTF8(f.Path, "?")] += strconv.Quote(f.Name) + state
		}
	}
	return b, nil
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

func (r *run) addJob(b basis, n *node, opts mapreduce.Options) (err error) {
	if r.test.Commands == nil {
		if b["the binary"], err = binaryStamp(); err != nil {
			return err
		}
	}
	b["the job"] = n.job.Name
	b["the form of the output"] = fmt.Sprint(opts.Reducers, opts.Compress, opts.MaxBad, n.job.ExactOutput)
	if n.loop != nil {
		b["the number of rounds"] = strconv.Itoa(n.loop.most)
	}
	for _, p := range n.job.Params {
		value, given := opts.Params[p.Name]
		if !given {
			value = param.Text(p.Default)
		}
		if p.Secret {
			// Slow and salted, so that the record is no help in guessing it.
			key, err := pbkdf2.Key(sha256.New, value, []byte(r.Output+"\x00"+n.name), 200_000, 16)
			if err != nil {
				return err
			}
			value = hex.EncodeToString(key)
		}
		b["parameter "+p.Name] = strconv.Quote(value)
	}
	return nil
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
