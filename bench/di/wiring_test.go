// Package di_test compares Sluice's container with samber/do and dig.
//
// Each benchmark ends with the same ten fields filled, and checks them. The peers
// are given ready values, which spares them a constructor where they allow it.
// "do" fetches each field by name in hand-written code, its fastest form;
// "do-struct" is its reflective counterpart of Inject.
package di_test

import (
	"io"
	"strings"

	"github.com/samber/do/v2"
	"go.uber.org/dig"

	"github.com/sluice/sluice/di"
)

type (
	service0 struct{ id int }
	service1 struct{ id int }
	service2 struct{ id int }
	service3 struct{ id int }
	service4 struct{ id int }
	service5 struct{ id int }
	spare0   struct{ ID int }
	spare1   struct{ ID int }
	spare2   struct{ ID int }
	spare3   struct{ ID int }
	spare4   struct{ ID int }
	spare5   struct{ ID int }
	spare6   struct{ ID int }
	spare7   struct{ ID int }
	spare8   struct{ ID int }
	spare9   struct{ ID int }
)

type target struct {
	S0     *service0 `inject:"" do:"S0"`
	S1     *service1 `inject:"" do:"S1"`
	S2     *service2 `inject:"" do:"S2"`
	S3     *service3 `inject:"" do:"S3"`
	S4     *service4 `inject:"" do:"S4"`
	S5     *service5 `inject:"" do:"S5"`
	Reader io.Reader `inject:"" do:"Reader"`
	Writer io.Writer `inject:"" do:"Writer"`
	Region string    `inject:"region" do:"Region"`
	Limit  int       `inject:"limit" do:"Limit"`
}

// digTarget is target in the form that dig fills.
type digTarget struct {
	dig.In
	S0     *service0
	S1     *service1
	S2     *service2
	S3     *service3
	S4     *service4
	S5     *service5
	Reader io.Reader
	Writer io.Writer
	Region string `name:"region"`
	Limit  int    `name:"limit"`
}

// base is what a root container binds, and overridden what its child gives.
var (
	base = target{
		S0:     &service0{0},
		S1:     &service1{1},
		S2:     &service2{2},
		S3:     &service3{3},
		S4:     &service4{4},
		S5:     &service5{5},
		Reader: strings.NewReader(""),
		Writer: io.Discard,
		Region: "eu",
		Limit:  1000,
	}
	overridden = func() target {
		t := base
		t.S0, t.Reader, t.Region = &service0{100}, strings.NewReader("x"), "us"
		return t
	}()
)

// spares are bound and never asked for, to make twenty bindings.
var spares struct {
	s0 spare0
	s1 spare1
	s2 spare2
	s3 spare3
	s4 spare4
	s5 spare5
	s6 spare6
	s7 spare7
	s8 spare8
	s9 spare9
}

func newSluice() *di.Container {
	c := di.New()
	di.Bind(c, base.S0)
	di.Bind(c, base.S1)
	di.Bind(c, base.S2)
	di.Bind(c, base.S3)
	di.Bind(c, base.S4)
	di.Bind(c, base.S5)
	di.Bind(c, base.Reader)
	di.Bind(c, base.Writer)
	di.BindName(c, "region", base.Region)
	di.BindName(c, "limit", base.Limit)
	di.Bind(c, &spares.s0)
	di.Bind(c, &spares.s1)
	di.Bind(c, &spares.s2)
	di.Bind(c, &spares.s3)
	di.Bind(c, &spares.s4)
	di.Bind(c, &spares.s5)
	di.Bind(c, &spares.s6)
	di.Bind(c, &spares.s7)
	di.Bind(c, &spares.s8)
	di.Bind(c, &spares.s9)
	return c
}

func childSluice(parent *di.Container) *di.Container {
	c := parent.Child()
	di.Bind(c, overridden.S0)
	di.Bind(c, overridden.Reader)
	di.BindName(c, "region", overridden.Region)
	return c
}

func newDo() do.Injector {
	c := do.New()
	do.ProvideNamedValue(c, "S0", base.S0)
	do.ProvideNamedValue(c, "S1", base.S1)
	do.ProvideNamedValue(c, "S2", base.S2)
	do.ProvideNamedValue(c, "S3", base.S3)
	do.ProvideNamedValue(c, "S4", base.S4)
	do.ProvideNamedValue(c, "S5", base.S5)
	do.ProvideNamedValue(c, "Reader", base.Reader)
	do.ProvideNamedValue(c, "Writer", base.Writer)
	do.ProvideNamedValue(c, "Region", base.Region)
	do.ProvideNamedValue(c, "Limit", base.Limit)
	do.ProvideNamedValue(c, "spare0", &spares.s0)
	do.ProvideNamedValue(c, "spare1", &spares.s1)
	do.ProvideNamedValue(c, "spare2", &spares.s2)
	do.ProvideNamedValue(c, "spare3", &spares.s3)
	do.ProvideNamedValue(c, "spare4", &spares.s4)
	do.ProvideNamedValue(c, "spare5", &spares.s5)
	do.ProvideNamedValue(c, "spare6", &spares.s6)
	do.ProvideNamedValue(c, "spare7", &spares.s7)
	do.ProvideNamedValue(c, "spare8", &spares.s8)
	do.ProvideNamedValue(c, "spare9", &spares.s9)
	return c
}

func childDo(parent do.Injector, name string) do.Injector {
	c := parent.Scope(name)
	do.ProvideNamedValue(c, "S0", overridden.S0)
	do.ProvideNamedValue(c, "Reader", overridden.Reader)
	do.ProvideNamedValue(c, "Region", overridden.Region)
	return c
}

func fillDo(c do.Injector, t *target) {
	t.S0 = do.MustInvokeNamed[*service0](c, "S0")
	t.S1 = do.MustInvokeNamed[*service1](c, "S1")
	t.S2 = do.MustInvokeNamed[*service2](c, "S2")
	t.S3 = do.MustInvokeNamed[*service3](c, "S3")
	t.S4 = do.MustInvokeNamed[*service4](c, "S4")
	t.S5 = do.MustInvokeNamed[*service5](c, "S5")
	t.Reader = do.MustInvokeNamed[io.Reader](c, "Reader")
	t.Writer = do.MustInvokeNamed[io.Writer](c, "Writer")
	t.Region = do.MustInvokeNamed[string](c, "Region")
	t.Limit = do.MustInvokeNamed[int](c, "Limit")
}

func newDig() *dig.Container {
	c := dig.New(dig.DeferAcyclicVerification())
	must(c.Provide(func() *service0 { return base.S0 }))
	must(c.Provide(func() *service1 { return base.S1 }))
	must(c.Provide(func() *service2 { return base.S2 }))
	must(c.Provide(func() *service3 { return base.S3 }))
	must(c.Provide(func() *service4 { return base.S4 }))
	must(c.Provide(func() *service5 { return base.S5 }))
	must(c.Provide(func() io.Reader { return base.Reader }))
	must(c.Provide(func() io.Writer { return base.Writer }))
	must(c.Provide(func() string { return base.Region }, dig.Name("region")))
	must(c.Provide(func() int { return base.Limit }, dig.Name("limit")))
	must(c.Provide(func() *spare0 { return &spares.s0 }))
	must(c.Provide(func() *spare1 { return &spares.s1 }))
	must(c.Provide(func() *spare2 { return &spares.s2 }))
	must(c.Provide(func() *spare3 { return &spares.s3 }))
	must(c.Provide(func() *spare4 { return &spares.s4 }))
	must(c.Provide(func() *spare5 { return &spares.s5 }))
	must(c.Provide(func() *spare6 { return &spares.s6 }))
	must(c.Provide(func() *spare7 { return &spares.s7 }))
	must(c.Provide(func() *spare8 { return &spares.s8 }))
	must(c.Provide(func() *spare9 { return &spares.s9 }))
	return c
}

func childDig(parent *dig.Container, name string) *dig.Scope {
	c := parent.Scope(name)
	must(c.Provide(func() *service0 { return overridden.S0 }))
	must(c.Provide(func() io.Reader { return overridden.Reader }))
	must(c.Provide(func() string { return overridden.Region }, dig.Name("region")))
	return c
}

// digInto returns the function that has dig fill t.
func digInto(t *target) func(digTarget) {
	return func(in digTarget) {
		*t = target{
			S0: in.S0, S1: in.S1, S2: in.S2, S3: in.S3, S4: in.S4,
			S5: in.S5, Reader: in.Reader, Writer: in.Writer, Region: in.Region, Limit: in.Limit,
		}
	}
}

func literal(from *target) target {
	return target{
		S0: from.S0, S1: from.S1, S2: from.S2, S3: from.S3, S4: from.S4,
		S5: from.S5, Reader: from.Reader, Writer: from.Writer, Region: from.Region, Limit: from.Limit,
	}
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}
