package streaming

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/urfave/cli/v3"
)

func TestAPropertyMayBeJoinedToItsFlag(t *testing.T) {
	quiet := []cli.Flag{&cli.BoolFlag{Name: "quiet"}}
	root := &cli.Command{Commands: []*cli.Command{
		{Name: "submit", Flags: quiet},
		{Name: "export", Commands: []*cli.Command{{Name: "oozie", Commands: []*cli.Command{{Name: "f", Flags: quiet}}}}},
	}}
	for args, want := range map[string]string{
		"p submit -Da.b=c -quiet -Dd=e=f": "p submit -D=a.b=c -quiet -D=d=e=f",
		"p submit -text -Da=b -D=c=d":     "p submit -text -Da=b -D=c=d",
		"p export oozie f -quiet -Da=b":   "p export oozie f -quiet -D=a=b",
		"p run -Da=b":                     "p run -Da=b",
	} {
		assert.Equal(t, want, strings.Join(splitDefines(root, strings.Fields(args)), " "))
	}
}
