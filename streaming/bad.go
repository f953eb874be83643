package streaming

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/sluice/sluice/internal/files/commit"
	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/jobdef/output"
	"github.com/sluice/sluice/internal/spec/record"
	"github.com/sluice/sluice/internal/spec/usage"
	"github.com/sluice/sluice/internal/task"
	"github.com/sluice/sluice/internal/text/lines"
)

func badCommand() *cli.Command {
	return &cli.Command{OnUsageError: usageError, HideHelpCommand: true, Name: "bad", Usage: "Write an output's bad records as files to mend and read again", Flags: []cli.Flag{
		&cli.StringFlag{Name: "input", Usage: "the `DIR` _bad of an output", OnlyOnce: true},
		&cli.StringFlag{Name: "output", Usage: "a new `DIR` for the files", OnlyOnce: true},
	}, Action: func(ctx context.Context, c *cli.Command) error {
		if c.Args().Present() {
			return usage.Errorf("unexpected argument %q: bad takes no job's name, and one -input (quote a glob)", c.Args().First())
		}
		if !strings.Contains("/"+c.String("input")+"/", "/"+record.BadFolder+"/") || c.String("output") == "" {
			return usage.Errorf("bad needs -output, and for -input the folder %s that the run named, or a glob such as 'OUTPUT/*/*/%[1]s'", record.BadFolder)
		}
		return restoreBad(ctx, storages, c.String("input"), c.String("output"))
	}}
}

func restoreBad(ctx context.Context, store storage.Mux, from, to string) error {
	files, err := storage.List(ctx, store, []string{from})
	if err != nil {
		return err
	}
	out, err := commit.Begin(ctx, store, to, commit.Create, nil)
	if err != nil {
		return err
	}
	defer out.Abort()
	r := &restorer{taken: map[string]bool{}, create: func(name string) (io.WriteCloser, error) {
		return storage.Create(ctx, out.Storage(), storage.Join(out.Dir(), name))
	}}
	err = store.MkdirAll(ctx, out.Dir())
	for i := 0; i < len(files) && err == nil; i++ {
		source := storage.Split{File: files[i]}.Source(ctx, store)
		err = cmp.Or(r.read(source), source.Close())
	}
	if err := cmp.Or(err, r.finish()); err != nil {
		return err
	}
	var origins []string
	for _, f := range files {
		dir, _ := storage.Parent(f.Path)
		origins = append(origins, dir+"\n")
	}
	text := strings.NewReader(strings.Join(slices.Compact(origins), ""))
	if _, err := storage.WriteFile(ctx, out.Storage(), storage.Join(out.Dir(), record.MendedFile), text); err != nil {
		return err
	}
	return out.Commit(ctx)
}

// restorer writes each run of bad records from one file as a file of its own.
type restorer struct {
	create func(name string) (io.WriteCloser, error)
	taken  map[string]bool
	first  task.Bad // of the open file
	file   io.Closer
	w      *bufio.Writer
}

func (r *restorer) read(source *storage.Source) error {
	file, err := source.Open(0)
	if err != nil {
		return err
	}
	// With its escapes, a line may be longer than a record can be.
	for in, n := bufio.NewReader(file), 1; ; n++ {
		line, err := in.ReadString('\n')
		if line == "" && err == io.EOF {
			return nil
		} else if err != nil && err != io.EOF {
			return err
		}
		b, err := output.ParseBad(strings.TrimRight(line, "\r\n"))
		if err == nil {
			err = r.write(b)
		}
		if err != nil {
			return fmt.Errorf("%s: line %d: %w", source.Path(), n, err)
		}
	}
}

func (r *restorer) write(b task.Bad) error {
	whole := b.Place == record.WholeFile
	if r.file == nil || whole || b.File != r.first.File || b.Name != r.first.Name || b.Head != r.first.Head {
		if err := r.start(b); err != nil {
			return err
		}
		if b.Head == "" && !whole && strings.HasPrefix(b.Text, lines.BOM) {
			b.Text = lines.BOM + b.Text // the reader drops one
		}
	}
	if strings.HasSuffix(b.Head, "\r\n") {
		b.Text += "\r\n"
	} else if !whole {
		b.Text += "\n"
	}
	_, err := r.w.WriteString(b.Text)
	return err
}

func (r *restorer) start(b task.Bad) error {
	if err := r.finish(); err != nil {
		return err
	}
	name := b.Name
	if storage.Compressed(name) {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	elements := strings.Split(name, "/")
	for i, e := range elements {
		if storage.Hidden(e) || e == storage.Stdin { // a run would skip it, or take it for stdin
			elements[i] = "x" + e
		}
	}
	name = strings.Join(elements, "/")
	if !fs.ValidPath(name) {
		return fmt.Errorf("%q is not a path below a folder", b.Name)
	}
	for n, stem, ext := 2, strings.TrimSuffix(name, path.Ext(name)), path.Ext(name); r.taken[strings.ToLower(name)]; n++ {
		name = fmt.Sprint(stem, "-", n, ext)
	}
	file, err := r.create(name)
	if err != nil {
		return err
	}
	r.taken[strings.ToLower(name)], r.first, r.file, r.w = true, b, file, bufio.NewWriter(file)
	_, err = r.w.WriteString(b.Head)
	return err
}

func (r *restorer) finish() error {
	file := r.file
	if r.file = nil; file == nil {
		return nil
	}
	_, _ = r.w.WriteString(r.first.Tail) // Flush reports the error
	return cmp.Or(r.w.Flush(), file.Close())
}
