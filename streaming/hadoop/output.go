package hadoop

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/sluice/sluice/internal/files/commit"
	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/spec/usage"
	"github.com/sluice/sluice/mapreduce"
)

// output is the way from the Hadoop job's output folder to the user's.
type output struct {
	dir     string // the Hadoop job's
	final   string // the user's, for a dry run
	direct  bool   // whether workers write files in dir, rather than to stdout
	publish func(context.Context) error
}

// claimOutput settles where the job writes, and with that where files are staged.
func (s *submission) claimOutput(ctx context.Context) (err error) {
	final := s.Options.Output
	if !s.FS.Foreign(final) {
		if final, err = s.FS.Abs(ctx, final); err != nil {
			return err
		}
	}
	switch err := s.checkOverlap(final); {
	case err != nil:
		return err
	case s.dry:
		return s.planOutput(final)
	case s.FS.Foreign(final):
		return s.claimForeign(ctx, final)
	}
	out, err := s.Begin(ctx)
	if errors.Is(err, errors.ErrUnsupported) && s.FS.OnCluster(final) { // it has an erasure-coded journal
		return s.claimForeign(ctx, final)
	} else if err != nil {
		return err
	}
	s.atEnd(func(context.Context) { out.Abort() })
	scratch := ""
	if s.FS.OnCluster(final) {
		scratch = out.Scratch()
		_, err := storage.WriteFile(ctx, s.FS, storage.Join(scratch, "probe"), strings.NewReader(""))
		if errors.Is(err, errors.ErrUnsupported) { // the folder is erasure-coded
			out.Abort()
			return s.claimForeign(ctx, final)
		} else if err != nil {
			return err
		}
	}
	if err := s.makeStaging(ctx, scratch); err != nil {
		return err
	}
	s.out = output{dir: out.Dir(), direct: true, publish: out.Commit}
	if !s.reachable(final) {
		to := out.Storage()
		if s.delegated(final) { // the tasks upload, and only their tickets are copied
			s.manifest.Uploads, to = out.Uploads(), s.FS
		}
		s.out.dir = s.stagedOutput()
		s.out.publish = func(ctx context.Context) error { return s.download(ctx, out, to) }
	}
	return nil
}

// claimForeign is claimOutput for storage that only Hadoop can open.
func (s *submission) claimForeign(ctx context.Context, final string) error {
	store := &shellStorage{submission: s}
	switch {
	case s.Options.ReplaceFolders:
		return usage.Errorf("-replace-folders cannot be made all or nothing on %s, which only Hadoop can open: write to hdfs:// and copy, or use -overwrite", final)
	case globSyntax.MatchString(final):
		return fmt.Errorf(`output %s: name a folder with none of , * ? [ ] { } \ in its path`, final)
	}
	out, err := s.Target(final).Begin(ctx, store, s.Mode(), nil)
	if err != nil {
		return err
	}
	s.atEnd(func(context.Context) { out.Abort() })
	if err := s.makeStaging(ctx, ""); err != nil {
		return err
	}
	s.out = output{dir: out.Dir(), publish: out.Commit}
	if !s.throughStdout() {
		s.out = output{dir: s.stagedOutput(), direct: true, publish: func(ctx context.Context) error {
			parent, _ := storage.Parent(out.Dir())
			err := store.MkdirAll(ctx, parent)
			if err == nil {
				err = store.do(ctx, "-cp", literal(s.stagedOutput()), out.Dir())
			}
			if err != nil {
				return fmt.Errorf("copying the result to %s: %w", final, cmp.Or(context.Cause(ctx), err))
			}
			return out.Commit(ctx)
		}}
	}
	return nil
}

func (s *submission) stagedOutput() string { return storage.Join(s.staging, "output") }

// throughStdout reports whether Hadoop could write all of the output itself.
func (s *submission) throughStdout() bool {
	return s.Job.PlainText() && s.Ext == "" && s.Options.MaxBad == 0 && !s.misorders()
}

// planOutput is claimOutput for a dry run.
func (s *submission) planOutput(final string) (err error) {
	if folders := s.Target(final).Folders(); len(folders) > 1 {
		return usage.Errorf("-dry-run has no command for several outputs under -partition: a Hadoop job writes one folder, which submit then shares out")
	} else if final = folders[0]; s.Mode() != commit.Create {
		s.Options.Logger.Warn("the printed command does not replace an output that exists")
	}
	if s.staging, err = s.stagingDir(""); err != nil {
		return err
	}
	s.out = output{dir: final, final: final, direct: true}
	if s.FS.Foreign(final) && s.throughStdout() {
		s.out.direct = false
	} else if !s.reachable(final) {
		s.out.dir = s.stagedOutput()
	}
	return os.Mkdir(filepath.Join(s.ship.dir, stagingName), 0o700)
}

// stagingDir names a new folder, in scratch unless the user has chosen a place.
func (s *submission) stagingDir(scratch string) (string, error) {
	if s.hadoop.local {
		return filepath.ToSlash(filepath.Join(s.ship.dir, stagingName)), nil
	}
	root := cmp.Or(s.hadoop.conf["fs.defaultFS"], s.hadoop.conf["fs.default.name"])
	parent := cmp.Or(s.hadoop.conf[stagingSetting], scratch)
	if parent == "" && s.FS.OnCluster(root) {
		parent = storage.Join(root, "tmp")
	}
	if mounted := storage.IsURL(parent) && storage.OnDisk(parent); !mounted && !s.FS.OnCluster(parent) {
		return "", fmt.Errorf("submit needs a folder that it and the tasks can both open, and fs.defaultFS is %q: "+
			"give -D %s=hdfs://namenode/folder, or file:///folder for one that every node mounts", root, stagingSetting)
	}
	return storage.Join(parent, "sluice-"+strings.ToLower(rand.Text())), nil
}

func (s *submission) makeStaging(ctx context.Context, scratch string) (err error) {
	if s.staging, err = s.stagingDir(scratch); err != nil {
		return err
	}
	store, err := s.FS.For(s.staging)
	if err != nil {
		return err
	}
	mkdir := store.MkdirAll
	if private, ok := store.(mapreduce.Protector); ok {
		mkdir = private.MkdirPrivate
	}
	s.atEnd(func(ctx context.Context) {
		if err := store.RemoveAll(ctx, s.staging); err != nil {
			s.Options.Logger.Warn("the staging folder is left behind", "cause", err)
		}
	})
	if err := mkdir(ctx, s.staging); err != nil {
		return fmt.Errorf("making the staging folder (-D %s chooses another place): %w", stagingSetting, err)
	}
	return nil
}

// download copies the result from the cluster, and publishes it.
func (s *submission) download(ctx context.Context, out *commit.Output, to mapreduce.Storage) error {
	var files []string
	for dirs := []string{""}; len(dirs) > 0; dirs = dirs[1:] {
		infos, err := s.FS.List(ctx, storage.Join(s.out.dir, dirs[0]))
		if err != nil {
			return err
		}
		for _, info := range infos {
			if name := storage.Join(dirs[0], info.Name()); info.IsDir() {
				dirs = append(dirs, name)
			} else {
				files = append(files, name)
			}
		}
	}
	err := storage.InParallel(ctx, len(files), func(ctx context.Context, i int) error {
		from := storage.Split{File: storage.File{Path: storage.Join(s.out.dir, files[i])}}
		_, err := from.Source(ctx, s.FS).Copy(to, storage.Join(out.Dir(), files[i]))
		return err
	})
	if err != nil {
		return fmt.Errorf("copying the result from the cluster: %w", err)
	}
	return out.Commit(ctx)
}
