// Package devhadoop installs real Hadoop from its Maven artifacts, and runs a
// one-machine cluster that nothing outside its own network namespace can reach.
package devhadoop

import (
	"context"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/lockedfile"
)

// Version is the Hadoop release that is installed.
const Version = "3.4.2"

// QuickJVM trades a JVM's peak speed for a fast start. It suits short jobs, and
// would be unfair to Hadoop in a benchmark.
// Its first option lets Java 8 pass over those of later releases.
const QuickJVM = "-XX:+IgnoreUnrecognizedVMOptions -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote"

// The JVM reads class archives as they are made here from 13 on; from 23 on it refuses
// the Subject.getSubject call that Hadoop logs in with.
const oldestJava, newestJava = 13, 22

// ErrUnavailable is matched by errors which say that this machine lacks
// something that is needed, as opposed to something having gone wrong.
var ErrUnavailable = errors.New("cannot run Hadoop here")

var (
	//go:embed pom.xml
	pom []byte
	//go:embed home
	homeFiles embed.FS
)

// Installation is a folder laid out as a Hadoop distribution. Its own
// configuration selects the local job runner and the local disk.
type Installation struct {
	Version      string
	Home         string // HADOOP_HOME
	JavaHome     string
	StreamingJar string
	ExamplesJar  string
}

// Install returns the installation in the user's cache folder, and makes it
// first if need be. Processes may call it at the same time.
func Install(ctx context.Context) (*Installation, error) {
	javaHome, err := findJava(ctx)
	if err != nil {
		return nil, err
	}
	return install(ctx, Version, javaHome)
}

func install(ctx context.Context, version, javaHome string) (*Installation, error) {
	recipe := [][]byte{pom, []byte(javaHome), localSite.xml(), []byte(archivedJars.String())}
	err := fs.WalkDir(homeFiles, ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		data, err := homeFiles.ReadFile(name)
		recipe = append(recipe, []byte(name), data)
		return err
	})
	if err != nil {
		return nil, err
	}
	home, err := cached("hadoop-"+version, recipe, func(dir string) error {
		return installationAt(dir, version, javaHome).layOut(ctx)
	})
	if err != nil {
		return nil, err
	}
	return installationAt(home, version, javaHome), nil
}

// AvroClasspath returns a class path with Apache Avro's Java library and its
// snappy and zstandard codecs, and fetches them first if need be.
func AvroClasspath(ctx context.Context) (string, error) {
	if _, err := exec.LookPath("java"); err != nil {
		return "", fmt.Errorf("%w: install a JDK: %w", ErrUnavailable, err)
	}
	dir, err := cached("avro", [][]byte{pom}, func(dir string) error { return resolve(ctx, pom, "avro", dir) })
	if err != nil {
		return "", err
	}
	jars, err := filepath.Glob(filepath.Join(dir, "*.jar"))
	return strings.Join(jars, string(os.PathListSeparator)), err
}

func installationAt(home, version, javaHome string) *Installation {
	return &Installation{
		Version:      version,
		Home:         home,
		JavaHome:     javaHome,
		StreamingJar: filepath.Join(home, "share/hadoop/tools/lib/hadoop-streaming-"+version+".jar"),
		ExamplesJar:  filepath.Join(home, "share/hadoop/mapreduce/hadoop-mapreduce-examples-"+version+".jar"),
	}
}

// Env lists the variables to add to an environment so that it finds this
// installation and runs jobs with the local job runner.
func (in *Installation) Env() []string {
	return in.env(filepath.Join(in.Home, "etc", "hadoop"))
}

func (in *Installation) env(confDir string) []string {
	return []string{
		"HADOOP_HOME=" + in.Home,
		"HADOOP_CONF_DIR=" + confDir,
		"JAVA_HOME=" + in.JavaHome,
		"PATH=" + filepath.Join(in.Home, "bin") + string(os.PathListSeparator) + os.Getenv("PATH"),
	}
}

// cached returns the folder that build fills, once for each recipe. It is built
// in place, because a class archive records the paths of its jars.
func cached(name string, recipe [][]byte, build func(dir string) error) (string, error) {
	root, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	root = filepath.Join(root, "sluice")
	if err := os.MkdirAll(root, 0o755); err != nil {
		return "", err
	}
	if root, err = filepath.EvalSymlinks(root); err != nil {
		return "", err
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", recipe))
	dir := filepath.Join(root, fmt.Sprintf("%s-%x", name, sum[:4]))
	marker := filepath.Join(dir, ".complete")
	if _, err := os.Stat(marker); err == nil {
		return dir, nil
	}

	// One lock for all names: Maven does not guard its own repository.
	unlock, err := lockedfile.MutexAt(filepath.Join(root, "lock")).Lock()
	if err != nil {
		return "", err
	}
	defer unlock()
	if _, err := os.Stat(marker); err == nil {
		return dir, nil
	}
	if err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o755)); err != nil {
		return "", err
	}
	if err := build(dir); err != nil {
		return "", fmt.Errorf("installing %s: %w", name, err)
	}
	return dir, os.WriteFile(marker, nil, 0o644)
}

// resolve copies the jars of one of a pom's profiles into dir.
func resolve(ctx context.Context, pom []byte, profile, dir string) error {
	mvn, err := exec.LookPath("mvn")
	if err != nil {
		return fmt.Errorf("%w: install Maven: %w", ErrUnavailable, err)
	}
	if err := writeFile(filepath.Join(dir, "pom.xml"), pom, 0o644); err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, mvn, "--batch-mode", "--quiet", "-P"+profile,
		"org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies",
		"-DincludeScope=runtime", "-DoutputDirectory="+dir)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "MAVEN_OPTS="+QuickJVM+" "+os.Getenv("MAVEN_OPTS"))
	_, err = output(cmd)
	return err
}

var javaProperties = regexp.MustCompile(`(?s)java\.home = ([^\n]+).*java\.specification\.version = (\d+)`)

// findJava returns the home of the JDK that JAVA_HOME or else PATH selects.
func findJava(ctx context.Context) (string, error) {
	if runtime.GOOS == "windows" {
		return "", fmt.Errorf("%w: its scripts need a Unix shell", ErrUnavailable)
	}
	java := "java"
	if home := os.Getenv("JAVA_HOME"); home != "" {
		java = filepath.Join(home, "bin", "java")
	}
	out, err := output(exec.CommandContext(ctx, java, "-XshowSettings:properties", "-version"))
	if err != nil {
		return "", fmt.Errorf("%w: install JDK 17: %w", ErrUnavailable, err)
	}
	if m := javaProperties.FindStringSubmatch(out); m != nil {
		if v, _ := strconv.Atoi(m[2]); v >= oldestJava && v <= newestJava {
			return m[1], nil
		}
	}
	return "", fmt.Errorf("%w: %s is not Java %d to %d: set JAVA_HOME to one that is", ErrUnavailable, java, oldestJava, newestJava)
}

// output runs cmd, and puts what it printed into the error if it fails.
func output(cmd *exec.Cmd) (string, error) {
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", filepath.Base(cmd.Path), err, out)
	}
	return string(out), nil
}

func writeFile(name string, data []byte, perm fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	return os.WriteFile(name, data, perm)
}
