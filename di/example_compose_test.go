package di_test

import (
	"fmt"

	"github.com/sluice/sluice/di"
)

type nextYear struct{ Clock }

func (c nextYear) Year() int { return c.Clock.Year() + 1 }

// A constructor that takes its own type wraps the binding before it.
func Example_wrap() {
	shared := di.New()
	di.Bind[Clock](shared, fixedClock(1999))
	task := shared.Child()
	di.Provide(task, func(inner Clock) Clock { return nextYear{inner} })

	wrapped, _ := di.Get[Clock](task)
	plain, _ := di.Get[Clock](shared)
	fmt.Println(wrapped.Year(), plain.Year())
	// Output: 2000 1999
}

type rules struct {
	Clocks []Clock `inject:",all"`
}

// A slice tagged "all" gathers every binding that fits its element.
func Example_gather() {
	c := di.New()
	di.Bind(c, fixedClock(1999))
	di.ProvideName(c, "later", func() Clock { return fixedClock(2027) })

	var r rules
	err := c.Inject(&r)
	fmt.Println(r.Clocks, err)
	// Output: [1999 2027] <nil>
}

func ExampleAsIs() {
	c := di.New()
	// Nothing is bound for the report's own clock and store, and nothing need be.
	di.Bind(c, &Report{Title: "Fake"}, di.AsIs())

	report, err := di.Get[*Report](c)
	fmt.Println(report.Title, err)
	// Output: Fake <nil>
}
