package devhadoop

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
)

// Jars returns a class path of Maven artifacts, each given as GROUP:ARTIFACT:VERSION,
// and fetches them first if need be. Their dependencies are left out, since those
// may name other repositories.
func Jars(ctx context.Context, artifacts ...string) (string, error) {
	if _, err := findJava(ctx); err != nil {
		return "", err
	}
	project := []byte(`<project><modelVersion>4.0.0</modelVersion><groupId>sluice</groupId><artifactId>jars</artifactId><version>1</version>
<packaging>pom</packaging><profiles><profile><id>jars</id><dependencies>`)
	for _, artifact := range artifacts {
		parts := strings.Split(artifact, ":")
		project = fmt.Appendf(project, `<dependency><groupId>%s</groupId><artifactId>%s</artifactId><version>%s</version>
<exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions></dependency>`, parts[0], parts[1], parts[2])
	}
	project = append(project, "</dependencies></profile></profiles></project>"...)
	dir, err := cached("jars", [][]byte{project}, func(dir string) error { return resolve(ctx, project, "jars", dir) })
	return filepath.Join(dir, "*"), err
}
