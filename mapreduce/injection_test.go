package mapreduce_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sluice/sluice/di"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/mrtest"
)

type (
	namer     interface{ Name() string }
	fixedName string
	bracketed struct{ namer }
	wiredName struct {
		Text string `inject:"unbound"`
	}
	namesMapper struct {
		Namer namer     `inject:""`
		Tags  []nameTag `inject:",all,optional"`
	}
	nameTag string
)

func (n fixedName) Name() string  { return string(n) }
func (b bracketed) Name() string  { return "[" + b.namer.Name() + "]" }
func (w *wiredName) Name() string { return w.Text }

func (m *namesMapper) Map(_ string, emit mapreduce.Emit[string, int]) error {
	name := m.Namer.Name()
	for _, tag := range m.Tags {
		name += string(tag)
	}
	emit(name, 1)
	return nil
}

func namesJob() *mapreduce.Job[string, string, int, string, int] {
	return mapreduce.MapOnly("names", &namesMapper{}).Share(func(c *di.Container) { di.Bind[namer](c, fixedName("real")) })
}

func TestWhatIsGivenMustBeAskedFor(t *testing.T) {
	_, _, err := run(namesJob().File("table", ""), mapreduce.Options{Files: map[string]string{"table": "doc.go"}})
	assert.Regexp(t, "-table .* is given, but nothing in job names asks for it", err)
}

func TestWrappedGatheredAndFinishedBindings(t *testing.T) {
	wrap := func(c *di.Container) { di.Provide(c, func(n namer) namer { return bracketed{n} }) }
	job := namesJob().Share(func(c *di.Container) { di.BindName(c, "first", nameTag("1")) }).
		Wire(wrap).Wire(func(c *di.Container) { di.BindName(c, "second", nameTag("2")) })
	for want, options := range map[string][]mrtest.Option{
		"[real]12":   nil,
		"[fake]12":   {mrtest.Bind[namer](&wiredName{"fake"}, di.AsIs())},
		"[[real]]12": {mrtest.Wire(wrap)},
		"[real]x2":   {mrtest.BindName("first", nameTag("x"))},
		"[real]y":    {mrtest.Bind([]nameTag{"y"})},
	} {
		t.Run(want, func(t *testing.T) {
			mrtest.Table(t, job, []mrtest.Case[string, string, int]{{Input: []string{"a"}, Want: []mapreduce.Pair[string, int]{{Key: want, Value: 1}}}}, options...)
		})
	}
}
