package doctest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/testjob"
)

func TestAnotherModuleCanAddAStorage(t *testing.T) {
	if testing.Short() {
		t.Skip("builds a module, which -short leaves out")
	}
	checkout, err := filepath.Abs(root)
	require.NoError(t, err)
	sluice, files := strings.TrimSuffix(module, "/"), testjob.Read(t, "testdata/vault", "")
	files["go.mod"] = strings.Replace(read(t, root, "go.mod"), sluice, "example.com/vault", 1) +
		"require " + sluice + " v0.0.0\nreplace " + sluice + " => " + strconv.Quote(checkout) + "\n"
	files["go.sum"], files["data/in/a"] = read(t, root, "go.sum"), "open\n"
	dir := testjob.Write(t, files)
	cmd := exec.CommandContext(t.Context(), "bash", "-ec", "go test -vet=off .; go build -o p .; ./p run -input vault:///in -output vault:///out; ./p check -input vault:///in")
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "VAULT="+dir+"/data")
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	assert.Contains(t, string(out), "not checked with a bare environment, since vault:// cannot be read there")
	assert.Equal(t, map[string]string{"_SUCCESS": "", "part-00000": "OPEN\t4\n"}, testjob.Read(t, dir+"/data/out", ""))
}
