package streaming

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/flow"
)

func TestExportWritesNoSecret(t *testing.T) {
	t.Setenv("API_KEY", "swordfish")
	f := flow.New("f").Param("header", "", "")
	flow.Job(f, mapreduce.MapOnly("keyed", &keyed{}).Secret("apiKey", ""))
	flow.Command(f, "show", "echo", f.Arg("header"))
	for arg, refused := range map[string]bool{
		"-header=Bearer swordfish":                                           true,
		"-D=service.key=swordfish":                                           true,
		"-D=fs.s3n.awsSecretAccessKey=k":                                     true,
		"-D=fs.gs.auth.service.account.private.key=k":                        true,
		"-D=fs.azure.account.key.a.dfs.core.windows.net=k":                   true,
		"-D=fs.azure.account.oauth2.client.secret.a.dfs.core.windows.net=k":  true,
		"-D=fs.azure.sas.fixed.token.a.dfs.core.windows.net=k":               true,
		"-D=fs.azure.sas.token.provider.type.a.dfs.core.windows.net=Class":   false,
		"-D=hadoop.security.credential.provider.path=jceks://hdfs/all.jceks": false,
		"-api-key-file=/keys/swordfish":                                      false,
	} {
		args := []string{"prog", "export", "azkaban", "-to", t.TempDir(), "-program", "/f", "-submit", "-input", "/in", "-output", "/out", arg}
		if err := command([]Program{f}).Run(t.Context(), args); refused {
			assert.ErrorContains(t, err, "writes no secret", arg)
		} else {
			assert.NoError(t, err, arg)
		}
	}
}
