package hadooptest

import (
	"testing"

	"github.com/sluice/sluice/internal/testing/devhadoop"
)

// Jars is [devhadoop.Jars] for a test. Under [Main], fetch them before that.
func Jars(t testing.TB, artifacts ...string) string {
	t.Helper()
	return need(t, func() (string, error) { return devhadoop.Jars(t.Context(), artifacts...) })
}
