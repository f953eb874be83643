package di_test

import (
	"fmt"
	"strings"

	"github.com/sluice/sluice/di"
)

type Clock interface{ Year() int }

type fixedClock int

func (c fixedClock) Year() int { return int(c) }

type Store struct{ region string }

// OpenStore asks for a value by name, through a struct with tagged fields.
func OpenStore(in struct {
	Region string `inject:"aws.region"`
}) (*Store, error) {
	fmt.Println("open", in.Region)
	return &Store{in.Region}, nil
}

func (s *Store) Close() { fmt.Println("close", s.region) }

type Report struct {
	Clock Clock  `inject:""`
	store *Store `inject:""`
	Title string `inject:",optional"`
}

func (r Report) String() string {
	return fmt.Sprint(r.Title, " ", r.store.region, " ", r.Clock.Year())
}

func production() *di.Container {
	c := di.New()
	di.Bind[Clock](c, fixedClock(1999))
	di.BindName(c, "aws.region", "eu")
	di.Provide(c, OpenStore)
	return c
}

func Example() {
	c := di.New()
	di.Bind[Clock](c, fixedClock(1999))
	di.BindName(c, "aws.region", "eu")
	di.Provide(c, OpenStore)

	report := Report{Title: "Sales"}
	if err := c.Inject(&report); err != nil {
		panic(err)
	}
	fmt.Println(report)

	if err := c.Close(); err != nil {
		panic(err)
	}
	// Output:
	// open eu
	// Sales eu 1999
	// close eu
}

func ExampleContainer_Child() {
	c := production()
	test := c.Child()
	di.BindName(test, "aws.region", "local")

	// The store depends on the region, so each container has its own.
	for _, from := range []*di.Container{test, c} {
		store, err := di.Get[*Store](from)
		fmt.Println(store.region, err)
	}
	// Output:
	// open local
	// local <nil>
	// open eu
	// eu <nil>
}

func ExampleContainer_Check() {
	c := di.New()
	di.BindName(c, "aws.regoin", "eu")
	di.Provide(c, OpenStore)

	fmt.Println(c.Check(&Report{}))
	// Output:
	// di: 2 faults:
	//   - Report.Clock: nothing is bound to the name "Clock" or the type di_test.Clock
	//   - struct.Region: nothing is bound to the name "aws.region" (wanted as string); did you mean "aws.regoin" string (example_test.go:86)?
	//     needed by *di_test.Store (example_test.go:87), for Report.store
}

func ExampleFactory() {
	newReport, err := di.Factory[Report](production())
	if err != nil {
		panic(err)
	}
	for _, title := range []string{"Sales", "Returns"} {
		report := newReport()
		report.Title = title
		fmt.Println(report)
	}
	// Output:
	// open eu
	// Sales eu 1999
	// Returns eu 1999
}

func ExampleProvideEach() {
	type Gauge struct{ Name string }
	c := di.New()
	di.ProvideEach(c, func(name string) *Gauge { return &Gauge{name} })

	var stats struct {
		Hits   *Gauge `inject:""`
		Misses *Gauge `inject:"cache.misses"`
	}
	err := c.Inject(&stats)
	fmt.Println(stats.Hits.Name, stats.Misses.Name, err)
	// Output: Hits cache.misses <nil>
}

func ExampleContainer_Explain() {
	var show func(nodes []di.Node, depth int)
	show = func(nodes []di.Node, depth int) {
		for _, n := range nodes {
			fmt.Printf("%s%s: %v\n", strings.Repeat("  ", depth), n.Field, n.Binding)
			show(n.Needs, depth+1)
		}
	}
	nodes, err := production().Explain(&Report{})
	if err != nil {
		panic(err)
	}
	show(nodes, 0)
	// Output:
	// Report.Clock: di_test.Clock (example_test.go:40)
	// Report.store: *di_test.Store (example_test.go:42)
	//   struct.Region: "aws.region" string (example_test.go:41)
	// Report.Title: no binding
}
