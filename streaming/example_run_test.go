package streaming_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Main exits, so its example runs in a process of its own.
func TestExampleMain(t *testing.T) {
	if os.Getenv("AS_EXAMPLE") != "" {
		os.Args = []string{"prog", "run", "-input", "-", "-min-length", "4"}
		ExampleMain()
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestExampleMain$")
	child.Env, child.Stdin = append(os.Environ(), "AS_EXAMPLE=1"), strings.NewReader("the gate, the river gate\ngate")
	out, err := child.Output()
	require.NoError(t, err)
	assert.Equal(t, "gate\t2\ngate,\t1\nriver\t1\n", string(out))
}
