package streaming

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/testjob"
	"github.com/sluice/sluice/mapreduce"
)

func TestAClashOfFlagsFailsOnlyItsJob(t *testing.T) {
	mapper := testjob.Map(func(string, func(string, int)) error { return nil })
	programs := []mapreduce.AnyJob{mapreduce.MapOnly("clash", mapper).Param("output", "", "taken"), mapreduce.MapOnly("sound", mapper)}
	for job, want := range map[string]string{"clash": "-output is a flag of every job", "sound": "-output is empty"} {
		assert.ErrorContains(t, command(programs).Run(t.Context(), []string{"prog", "run", job, "-output="}), want)
	}
}

type keyed struct {
	APIKey string `inject:""`
}

func (*keyed) Map(string, func(string, int)) error { return nil }

func TestAnEmptyVariableIsNoSecret(t *testing.T) {
	t.Setenv("API_KEY", "")
	job := mapreduce.MapOnly("keyed", &keyed{}).Secret("apiKey", "")
	err := command([]Program{job}).Run(t.Context(), []string{"prog", "run", "-input", t.TempDir(), "-output", t.TempDir()})
	assert.ErrorContains(t, err, "API_KEY")
}

func TestAnOutputMayNotHoldASecretsFile(t *testing.T) {
	out := t.TempDir()
	key := filepath.Join(out, "key")
	require.NoError(t, os.WriteFile(key, []byte("swordfish"), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(out, "_SUCCESS"), nil, 0o600))
	job := mapreduce.MapOnly("keyed", &keyed{}).Secret("apiKey", "")
	err := command([]Program{job}).Run(t.Context(), []string{"prog", "run", "-input", t.TempDir(), "-output", out, "-overwrite", "-api-key-file", key})
	assert.ErrorContains(t, err, "lies in the output")
	assert.FileExists(t, key)
}

func TestKeysInAURLAreRefusedAndNotRepeated(t *testing.T) {
	for arg, want := range map[string]string{
		"s3://key:hidden@b/x": "s3://[secret]@b/x: ", "-output=S3A://key:hid/den+@b": "-output=S3A://[secret]@b: ",
		"s3://b/12:00@x": "", "abfs://container@account/x": "",
	} {
		if err := checkNoKeys([]string{"run", arg}); want == "" {
			assert.NoError(t, err, arg)
		} else {
			assert.ErrorContains(t, err, want, arg)
		}
	}
}
