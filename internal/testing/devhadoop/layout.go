package devhadoop

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

func (in *Installation) libDir() string { return filepath.Join(in.Home, "share/hadoop/common/lib") }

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
	if err := resolve(ctx, bytes.ReplaceAll(pom, []byte("${hadoop.version}"), []byte(in.Version)), "hadoop", in.libDir()); err != nil {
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
	if err := in.unpackWebPages(); err != nil || in.Version != Version { // Java 8 has no archive of an application's classes
		return err
	}
	return in.archiveClasses(ctx)
}

// unpackWebPages takes the HDFS daemons' pages out of the test jar, the only
// artifact that has them, and drops the jar, whose settings would shadow ours.
func (in *Installation) unpackWebPages() error {
	name := filepath.Join(in.libDir(), "hadoop-hdfs-"+in.Version+"-tests.jar")
	jar, err := zip.OpenReader(name)
	if err != nil {
		return err
	}
	err = copyFolder(filepath.Join(in.Home, "share/hadoop/hdfs/webapps"), jar, "webapps")
	return errors.Join(err, jar.Close(), os.Remove(name))
}

func copyFolder(to string, from fs.FS, dir string) error {
	sub, err := fs.Sub(from, dir)
	if err != nil {
		return err
	}
	return os.CopyFS(to, sub)
}
