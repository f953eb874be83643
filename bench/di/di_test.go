package di_test

import (
	"testing"

	"github.com/samber/do/v2"
	"go.uber.org/dig"

	"github.com/sluice/sluice/di"
)

// got is where every contender puts its result.
var got target

// run times loop, and checks what it left in got.
func run(b *testing.B, name string, want target, loop func(b *testing.B)) {
	b.Run(name, func(b *testing.B) {
		got = target{}
		b.ReportAllocs()
		loop(b)
		if got != want {
			b.Fatalf("got %+v, want %+v", got, want)
		}
	})
}

// BenchmarkWarm fills ten fields from a container that has done so before.
func BenchmarkWarm(b *testing.B) {
	run(b, "sluice", base, func(b *testing.B) {
		c := newSluice()
		for b.Loop() {
			must(c.Inject(&got))
		}
	})
	warmPeers(b)
}

// BenchmarkFactory makes a wired value of ten fields. The peers have no factory,
// so they do what they do in BenchmarkWarm.
func BenchmarkFactory(b *testing.B) {
	run(b, "sluice", base, func(b *testing.B) {
		newTarget, err := di.Factory[target](newSluice())
		must(err)
		// b.Loop would add a copy of the result, to keep it alive.
		b.ResetTimer()
		for range b.N {
			got = newTarget()
		}
	})
	warmPeers(b)
}

func warmPeers(b *testing.B) {
	run(b, "do", base, func(b *testing.B) {
		c := newDo()
		for b.Loop() {
			fillDo(c, &got)
		}
	})
	run(b, "do-struct", base, func(b *testing.B) {
		c := newDo()
		for b.Loop() {
			got = do.MustInvokeStruct[target](c)
		}
	})
	run(b, "dig", base, func(b *testing.B) {
		c, fill := newDig(), digInto(&got)
		for b.Loop() {
			must(c.Invoke(fill))
		}
	})
	runLiteral(b, &base)
}

func runLiteral(b *testing.B, from *target) {
	run(b, "literal", *from, func(b *testing.B) {
		for range b.N {
			got = literal(from)
		}
	})
}

// BenchmarkNew makes a container, binds twenty values and fills ten fields.
func BenchmarkNew(b *testing.B) {
	run(b, "sluice", base, func(b *testing.B) {
		for b.Loop() {
			must(newSluice().Inject(&got))
		}
	})
	run(b, "do", base, func(b *testing.B) {
		for b.Loop() {
			fillDo(newDo(), &got)
		}
	})
	run(b, "do-struct", base, func(b *testing.B) {
		for b.Loop() {
			got = do.MustInvokeStruct[target](newDo())
		}
	})
	run(b, "dig", base, func(b *testing.B) {
		fill := digInto(&got)
		for b.Loop() {
			must(newDig().Invoke(fill))
		}
	})
	runLiteral(b, &base)
}

// BenchmarkChild makes a child of a container of twenty bindings, overrides three
// and fills ten fields.
func BenchmarkChild(b *testing.B) {
	run(b, "sluice", overridden, func(b *testing.B) {
		parent := newSluice()
		for b.Loop() {
			must(childSluice(parent).Inject(&got))
		}
	})
	run(b, "do", overridden, func(b *testing.B) {
		children(b, newDo, func(parent do.Injector, name string) { fillDo(childDo(parent, name), &got) })
	})
	run(b, "do-struct", overridden, func(b *testing.B) {
		children(b, newDo, func(parent do.Injector, name string) {
			got = do.MustInvokeStruct[target](childDo(parent, name))
		})
	})
	run(b, "dig", overridden, func(b *testing.B) {
		fill := digInto(&got)
		children(b, newDig, func(parent *dig.Container, name string) { must(childDig(parent, name).Invoke(fill)) })
	})
	runLiteral(b, &overridden)
}

// children times child. The peers' parents retain every child, so lest they pay
// for a growing heap, the parent is replaced now and then, off the clock.
func children[P any](b *testing.B, newParent func() P, child func(parent P, name string)) {
	names := make([]string, 256)
	for i := range names {
		names[i] = string(rune('a' + i))
	}
	var parent P
	for i := 0; b.Loop(); i = (i + 1) % len(names) {
		if i == 0 {
			b.StopTimer()
			parent = newParent()
			b.StartTimer()
		}
		child(parent, names[i])
	}
}
