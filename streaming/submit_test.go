package streaming

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/urfave/cli/v3"
)

func TestAPropertyMayBeJoinedToItsFlag(t *testing.T) {
	root := &cli.Command{Commands: []*cli.Command{{Name: "submit", Flags: []cli.Flag{&cli.BoolFlag{Name: "quiet"}}}}}
	for args, want := range map[string]string{
		"p submit -Da.b=c -quiet -Dd=e=f": "p submit -D=a.b=c -quiet -D=d=e=f",
		"p submit -text -Da=b -D=c=d":     "p submit -text -Da=b -D=c=d",
		"p run -Da=b":                     "p run -Da=b",
	} {
		assert.Equal(t, want, strings.Join(splitDefines(root, strings.Fields(args)), " "))
	}
}
