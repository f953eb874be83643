// Package format has the typed inputs and outputs of jobs.
//
// A job without one reads lines and writes tab-separated text. With one, its
// mapper takes a struct, or its output is a file that the next job reads back as
// the same [mapreduce.Pair], or as a struct with the same field names:
//
//	job.Input(format.JSONLines[Rating]())
//	job.Output(format.Avro[mapreduce.Pair[Year, Summary]]())
//
// [CSV], [TSV], [JSONLines], [Avro] and [Parquet] read and write. [Lines] reads
// with a function of yours, and [WholeFile] hands over a file at a time. Anything else is
// a [mapreduce.Input] or [mapreduce.Output] of your own.
//
// Every format reads a [time.Time] in the usual forms, such as 2024-01-31 or RFC 3339.
// For another, tag the field with a layout for [time.Parse], or with the unit of a Unix
// time: "unix", "unixmilli", "unixmicro" or "unixnano".
//
//	Placed time.Time `time:"unixmilli"`
//
// No format makes up a value. A record that does not fit its struct is reported
// with its place and cause, marked with [mapreduce.Bad]; a type that a format
// cannot hold is reported before any file is opened.
package format
