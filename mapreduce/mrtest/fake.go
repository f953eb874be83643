package mrtest

import (
	"fmt"
	"reflect"

	"github.com/sluice/sluice/di"
	"github.com/sluice/sluice/internal/jobdef/compare"
	"github.com/sluice/sluice/internal/wiring"
	"github.com/sluice/sluice/internal/wiring/param"
)

// Fake replaces the binding of type T, a service that the job changes, and checks
// that every scenario leaves it in the same state. That shows a side effect that a
// retried task repeats:
//
//	mrtest.Fake[Ledger](newFakeLedger, (*fakeLedger).Balances)
//
// Each scenario calls fresh for one fake that all its tasks share, as they would the
// service, so that must be safe for concurrent use. Afterwards it asks state. If that
// is a slice, the order of its elements does not count.
func Fake[T, F, S any](fresh func() F, state func(F) S) Option {
	origin := param.Caller(1)
	f := fake{name: "the fake " + reflect.TypeFor[T]().String()}
	f.make = func() (func(*di.Container), func() []compare.Record) {
		value := fresh()
		service, _ := any(value).(T)
		wire := wiring.At(origin, func(c *di.Container) { di.Bind(c, service, di.AsIs()) })
		return wire, func() []compare.Record { return stateRecords(state(value)) }
	}
	return option(func(s *settings) {
		if from, to := reflect.TypeFor[F](), reflect.TypeFor[T](); !from.AssignableTo(to) {
			s.faults = append(s.faults, mistake(fmt.Sprintf("%s: the fake is a %s, which is no %s", origin, from, to)))
		}
		wire, _ := f.make()
		s.override, s.fakes = append(s.override, wire), append(s.fakes, f)
	})
}

type fake struct {
	name string
	make func() (wire func(*di.Container), state func() []compare.Record)
}

func stateRecords(state any) (records []compare.Record) {
	add := func(v any) { records = append(records, compare.Record{Value: v, ID: fmt.Sprintf("%#v", v)}) }
	if list := reflect.ValueOf(state); list.Kind() == reflect.Slice {
		for _, element := range list.Seq2() {
			add(element.Interface())
		}
	} else {
		add(state)
	}
	return records
}
