package devhadoop

import (
	"archive/zip"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

func (in *Installation) archive() string { return filepath.Join(in.Home, "lib/classes.jsa") }

// archivedJars are those from which daemons, masters and tasks load most of their classes.
var archivedJars = regexp.MustCompile(`^(hadoop-|guice|jersey-(core|server|servlet|guice|json)|jetty-(server|util|http|io|servlet|webapp)|jaxb-impl|jackson-(core|databind))`)

// archiveClasses saves classes in a form that later JVMs map instead of parsing,
// which is most of what a short one does. It takes those that one small job loads,
// which also proves the installation, and all of archivedJars.
func (in *Installation) archiveClasses(ctx context.Context) error {
	dir := filepath.Join(in.Home, "lib", "trial")
	if err := writeFile(filepath.Join(dir, "in"), []byte("a\n"), 0o644); err != nil {
		return err
	}
	hadoop := func(options string, args ...string) error {
		cmd := exec.CommandContext(ctx, filepath.Join(in.Home, "bin", "hadoop"), args...)
		cmd.Dir = dir
		cmd.Env = append(append(os.Environ(), in.Env()...), "TMPDIR="+dir, "HADOOP_OPTS="+QuickJVM, "HADOOP_CLIENT_OPTS="+options, "HADOOP_CLASSPATH=")
		_, err := output(cmd)
		return err
	}
	err := hadoop("-XX:DumpLoadedClassList=classes", "jar", in.StreamingJar, "-input", "in", "-output", "out", "-mapper", "cat", "-reducer", "cat")
	if err == nil {
		err = in.listClasses(filepath.Join(dir, "classes"))
	}
	if err == nil {
		dump := exec.CommandContext(ctx, filepath.Join(in.JavaHome, "bin", "java"), append(strings.Fields(QuickJVM), "-Xshare:dump", "-Xlog:disable",
			"-XX:SharedClassListFile="+filepath.Join(dir, "classes"), "-XX:SharedArchiveFile="+in.archive(), "-cp", filepath.Join(in.libDir(), "*"))...)
		_, err = output(dump)
	}
	return errors.Join(err, os.RemoveAll(dir))
}

// listClasses adds the classes of archivedJars to a JVM's list of classes.
func (in *Installation) listClasses(file string) error {
	list, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	jars, err := os.ReadDir(in.libDir())
	if err != nil {
		return err
	}
	for _, entry := range jars {
		if !archivedJars.MatchString(entry.Name()) {
			continue
		}
		jar, err := zip.OpenReader(filepath.Join(in.libDir(), entry.Name()))
		if err != nil {
			return err
		}
		for _, f := range jar.File {
			if class, ok := strings.CutSuffix(f.Name, ".class"); ok && !strings.Contains(class, "-") { // as in META-INF and package-info
				list = append(append(list, class...), '\n')
			}
		}
		_ = jar.Close() // it was only read
	}
	return os.WriteFile(file, list, 0o644)
}
