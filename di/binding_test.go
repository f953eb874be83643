package di_test

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/di"
)

func adopt(bindings []di.Binding, change func(di.Binding) di.Binding) *di.Container {
	c := di.New()
	for _, b := range bindings {
		c.Adopt(change(b))
	}
	return c
}

func asIs(b di.Binding) di.Binding { return b }

func TestBindings(t *testing.T) {
	parent := di.New()
	di.Bind(parent, 0)
	c := parent.Child()
	di.Bind(c, 1)
	di.BindName[any](c, "x", 1)
	di.ProvideName(c, "X", 1)
	di.Provide(c, 1)
	all := c.Bindings()
	require.Len(t, all, 4)

	var texts []string
	for i, b := range all {
		texts = append(texts, b.At("built in").String())
		assert.True(t, b == c.Bindings()[i] && b == adopt(all, asIs).Bindings()[i])
		assert.True(t, b != b.Blank() && b.Blank() == c.Bindings()[i].Blank())
	}
	assert.Equal(t, []string{"int (built in)", `"x" int (built in)`, `"X" (built in)`, "binding (built in)"}, texts)

	assert.True(t, all[0].Shadows(parent.Bindings()[0]))
	assert.True(t, all[1].Shadows(all[2]))
	assert.False(t, all[0].Shadows(all[1]) || all[1].Shadows(all[0]) || all[3].Shadows(all[3]))
}

func TestAdoptBuildsAfresh(t *testing.T) {
	from := di.New()
	bound := layers(from)
	di.BindName(from, "alias", bound)
	di.ProvideEach(from, func(name string) *string { return &name })
	a, b := adopt(from.Bindings(), asIs), adopt(from.Bindings(), asIs)

	assert.Same(t, bound, get[*service](t, a).repo)
	bound.note = "in use"
	assert.Equal(t, &repo{&db{config{"prod"}}, "kept"}, get[*service](t, b).repo)
	assert.NotSame(t, get[*db](t, a), get[*db](t, b))
	assert.Same(t, get[*db](t, a), bound.DB)

	var x, y struct {
		Alias *repo   `inject:""`
		Each  *string `inject:""`
	}
	require.NoError(t, a.Inject(&x))
	require.NoError(t, b.Inject(&y))
	assert.NotSame(t, x.Each, y.Each)
	assert.Same(t, get[*repo](t, b), y.Alias)
}

func TestAdoptCarriesMistakes(t *testing.T) {
	from := di.New()
	di.Bind(from, 1)
	di.Bind(from, 2)
	di.Provide(from, "no function")
	want := from.Check()
	require.Len(t, faultsIn(t, want), 2)
	assert.EqualError(t, adopt(from.Bindings(), asIs).Check(), want.Error())
	assert.EqualError(t, adopt(from.Bindings()[1:], asIs).Check(), want.Error())
	assert.EqualError(t, adopt(from.Bindings(), di.Binding.Blank).Check(), want.Error())

	moved := adopt(from.Bindings(), func(b di.Binding) di.Binding { return b.At("flag -n") })
	assert.ErrorContains(t, moved.Check(), "int (flag -n): bound twice, first as int (flag -n)")
}

func TestBlank(t *testing.T) {
	from := di.New()
	di.Provide(from, func(unbound bool) *otherClock { t.Error("constructed"); return nil })
	di.Bind(from, &repo{})
	di.Bind(from, 7)
	di.ProvideEach(from, func(string) string { t.Error("constructed"); return "" })
	c := adopt(from.Bindings(), di.Binding.Blank)

	target := struct {
		Clock Clock  `inject:""`
		Repo  *repo  `inject:""`
		N     int    `inject:""`
		Each  string `inject:"a.b"`
	}{fixedClock(1), &repo{}, 1, "default"}
	require.NoError(t, c.Inject(&target))
	assert.Zero(t, target)

	nodes, err := c.Explain(&target)
	require.NoError(t, err)
	assert.Equal(t, di.Node{Field: "struct.Clock", Name: "Clock", Type: reflect.TypeFor[Clock](), Binding: from.Bindings()[0].Blank(), Blank: true}, nodes[0])
}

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
	assert.True(t, nodes[0].Binding == c.Bindings()[3])
	assert.Zero(t, nodes[1].Binding)
}
