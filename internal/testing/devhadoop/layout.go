package devhadoop

import (
	"archive/zip"
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
)

func (in *Installation) libDir() string  { return filepath.Join(in.Home, "share/hadoop/common/lib") }
func (in *Installation) archive() string { return filepath.Join(in.Home, "lib/classes.jsa") }

// layOut fills the empty folder in.Home.
func (in *Installation) layOut(ctx context.Context) error {
	if err := copyFolder(in.Home, homeFiles, "home"); err != nil {
		return err
	}
	for _, script := range []string{"hadoop", "hdfs", "mapred", "yarn"} {
		if err := os.Chmod(filepath.Join(in.Home, "bin", script), 0o755); err != nil {
			return err
		}
	}
	if err := writeFile(filepath.Join(in.Home, "etc/hadoop/mapred-site.xml"), localSite.xml(), 0o644); err != nil {
		return err
	}
	if err := resolve(ctx, "hadoop", in.libDir()); err != nil {
		return err
	}
	for _, jar := range []string{in.StreamingJar, in.ExamplesJar} {
		if err := os.MkdirAll(filepath.Dir(jar), 0o755); err != nil {
			return err
		}
		if err := os.Rename(filepath.Join(in.libDir(), filepath.Base(jar)), jar); err != nil {
			return err
		}
	}
	if err := in.unpackWebPages(); err != nil {
		return err
	}
	return in.archiveClasses(ctx)
}

// unpackWebPages takes the HDFS daemons' pages out of the test jar, the only
// artifact that has them, and drops the jar, whose settings would shadow ours.
func (in *Installation) unpackWebPages() error {
	name := filepath.Join(in.libDir(), "hadoop-hdfs-"+Version+"-tests.jar")
	jar, err := zip.OpenReader(name)
	if err != nil {
		return err
	}
	err = copyFolder(filepath.Join(in.Home, "share/hadoop/hdfs/webapps"), jar, "webapps")
	return errors.Join(err, jar.Close(), os.Remove(name))
}

// archiveClasses runs one small job, which proves the installation and leaves
// the classes that it loaded in a form that later JVMs map instead of parsing.
func (in *Installation) archiveClasses(ctx context.Context) error {
	dir := filepath.Join(in.Home, "lib", "trial")
	if err := writeFile(filepath.Join(dir, "in"), []byte("a\n"), 0o644); err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, filepath.Join(in.Home, "bin", "hadoop"), "jar", in.StreamingJar,
		"-input", "in", "-output", "out", "-mapper", "cat", "-reducer", "cat")
	cmd.Dir = dir
	cmd.Env = append(append(os.Environ(), in.Env()...), "TMPDIR="+dir,
		"HADOOP_OPTS="+QuickJVM, "HADOOP_CLIENT_OPTS=", "HADOOP_CLASSPATH=",
		"HADOOP_CLASS_ARCHIVE=-XX:ArchiveClassesAtExit="+in.archive())
	_, err := output(cmd)
	return errors.Join(err, os.RemoveAll(dir))
}

func copyFolder(to string, from fs.FS, dir string) error {
	sub, err := fs.Sub(from, dir)
	if err != nil {
		return err
	}
	return os.CopyFS(to, sub)
}
