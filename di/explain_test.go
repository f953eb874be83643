package di_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sluice/sluice/di"
	"github.com/sluice/sluice/internal/wiring/hook"
)

var calls = hook.DI.(hook.Calls[*di.Container, di.Binding])

func outline(nodes []di.Node) (lines []string) {
	for _, n := range nodes {
		lines = append(lines, fmt.Sprintf("%s <- %v", n.Field, n.Binding.Type))
		for _, line := range outline(n.Needs) {
			lines = append(lines, "  "+line)
		}
	}
	return lines
}

func TestExplain(t *testing.T) {
	c := di.New()
	layers(c)
	di.Bind(c, &ping{})
	di.Bind(c, &pong{})
	get[*service](t, c) // what is built already is explained all the same

	type job struct {
		Service *service `inject:""`
		Spare   bool     `inject:",optional"`
	}
	nodes, err := c.Explain(&job{}, &ping{})
	assert.ErrorContains(t, err, "pong.N")
	assert.Equal(t, []string{
		"job.Service <- *di_test.service",
		"  func(*di_test.repo) *di_test.service, parameter 1 <- *di_test.repo",
		"    repo.DB <- *di_test.db",
		"      func(di_test.config) *di_test.db, parameter 1 <- di_test.config",
		"job.Spare <- <nil>",
		"ping.Pong <- *di_test.pong",
		"  pong.Ping <- *di_test.ping",
		"    ping.Pong <- *di_test.pong",
		"  pong.N <- <nil>",
	}, outline(nodes))
	assert.True(t, nodes[0].Binding == calls.Bindings(c)[3])
	assert.Zero(t, nodes[1].Binding)
}
