package devhadoop

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// OlderVersions are the releases that [InstallOlder] is tested with: the newest of
// EMR's and Dataproc's line that could be fetched, and the last of Hadoop 2.
var OlderVersions = []string{"3.3.5", "2.10.2"}

// InstallOlder is [Install] for a release that runs on Java 8. That is the one in
// $JAVA8_HOME, or else is fetched with micromamba.
func InstallOlder(ctx context.Context, version string) (*Installation, error) {
	javaHome, err := findJava8(ctx)
	if err != nil {
		return nil, err
	}
	return install(ctx, version, javaHome)
}

func findJava8(ctx context.Context) (string, error) {
	if home := os.Getenv("JAVA8_HOME"); home != "" {
		return home, nil
	}
	dir, err := cached("java-8", nil, func(dir string) error {
		micromamba, err := exec.LookPath("micromamba")
		if err != nil {
			return fmt.Errorf("%w: set JAVA8_HOME, or install micromamba: %w", ErrUnavailable, err)
		}
		_, err = output(exec.CommandContext(ctx, micromamba, "create", "-qy", "-p", filepath.Join(dir, "jdk"), "-c", "conda-forge", "openjdk=8"))
		return err
	})
	return filepath.Join(dir, "jdk"), err
}
