// Package mapreduce is what a job's author writes against. It knows no engine.
//
// A [Mapper] and a [Reducer] are plain structs. [New] makes a [Job] of them, and
// infers every type from their two methods. Fields tagged `inject` are filled
// before the first record, from the bindings of [Job.Wire] and [Job.Share], from
// parameters and side files, and from what needs no binding: *[Counter],
// *[Counters], [Task], *slog.Logger and context.Context.
//
// A job gives one answer everywhere as long as it keeps to two rules, which
// package mrtest checks:
//
//   - The result does not depend on how records are divided between map tasks,
//     or keys between reducers.
//   - It does not depend on the order of a key's values, unless [Job.SortValues]
//     fixes that, nor on how often [Job.Combine] is applied.
//
// Keys are strings, numbers, bools, times, and structs and arrays of these. They
// sort as cmp.Compare would, field by field; a field tagged `sort:"desc"` sorts
// the other way. Values may also be slices, maps, pointers, and types that
// marshal themselves.
//
// Package streaming gives a job its command line. Packages local and hadoop run
// one as a library.
package mapreduce
