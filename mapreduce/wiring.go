package mapreduce

import (
	"reflect"

	"github.com/sluice/sluice/di"
	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/wiring/param"
)

// Wire adds bindings that belong to one task and are closed with it. wire is
// called again for each task, so what it makes needs no lock.
func (j *Job[I, K, V, K2, V2]) Wire(wire func(*di.Container)) *Job[I, K, V, K2, V2] {
	j.def().Wire = append(j.def().Wire, wire)
	return j
}

// WireMap is [Job.Wire] for map tasks only. A type that both phases use has
// such a field left zero in the reduce phase.
func (j *Job[I, K, V, K2, V2]) WireMap(wire func(*di.Container)) *Job[I, K, V, K2, V2] {
	j.def().WireMap = append(j.def().WireMap, wire)
	return j
}

// WireReduce is [Job.Wire] for reduce tasks only. A type that both phases use
// has such a field left zero in the map phase.
func (j *Job[I, K, V, K2, V2]) WireReduce(wire func(*di.Container)) *Job[I, K, V, K2, V2] {
	j.shuffles("WireReduce").WireReduce = append(j.def().WireReduce, wire)
	return j
}

// Share adds bindings that are built once per run in each process, for all its
// tasks: a catalog, a connection pool. They see parameters, side files and
// counters, but nothing of one task. They must be safe for concurrent use.
func (j *Job[I, K, V, K2, V2]) Share(wire func(*di.Container)) *Job[I, K, V, K2, V2] {
	j.def().Share = append(j.def().Share, wire)
	return j
}

// Statics has package-level structs filled from the shared bindings before any
// record is read. Two runs that share one never overlap in a process.
func (j *Job[I, K, V, K2, V2]) Statics(pointers ...any) *Job[I, K, V, K2, V2] {
	for _, p := range pointers {
		if v := reflect.ValueOf(p); v.Kind() != reflect.Pointer || v.Elem().Kind() != reflect.Struct {
			j.fault("Statics takes pointers to structs, not %T", p)
			continue
		}
		j.def().Statics = append(j.def().Statics, p)
	}
	return j
}

// Param declares a flag (minYear is -min-year) whose value is carried to every
// task and injected by name. It has the type of its default: a string, bool,
// number, time.Duration, time.Time, or a type with UnmarshalText.
func (j *Job[I, K, V, K2, V2]) Param(name string, value any, doc string) *Job[I, K, V, K2, V2] {
	j.def().Params = append(j.def().Params, param.New(name, value, doc, param.Caller(1)))
	return j
}

// Required is an empty struct. It stands for the default of a parameter of type T that
// every run must be given: Param("day", Required[time.Time]{}, "the day to load").
type Required[T any] = spec.Required[T]

// Secret declares a string parameter that never shows in a command line, a
// cluster's configuration, an error, the injected logger or a report. apiKey is
// read from $API_KEY, or from the file that -api-key-file names.
func (j *Job[I, K, V, K2, V2]) Secret(name, doc string) *Job[I, K, V, K2, V2] {
	j.def().Params = append(j.def().Params, param.Param{Name: name, Default: "", Doc: doc, Origin: param.Caller(1), Secret: true})
	return j
}

// File declares a side file: a flag that names a file or folder, which is
// shipped to every task and injected by name as a [File].
func (j *Job[I, K, V, K2, V2]) File(name, doc string) *Job[I, K, V, K2, V2] {
	j.def().Files = append(j.def().Files, param.SideFile{Name: name, Doc: doc, Origin: param.Caller(1)})
	return j
}
