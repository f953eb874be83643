package contract

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/jobdef"
	spec "github.com/sluice/sluice/internal/spec"
)

// ShuffleSettings are the properties without which Hadoop would sort or
// partition the job's lines wrongly.
func ShuffleSettings(j *jobdef.Job) map[string]string {
	settings := map[string]string{}
	if j.Reducer != nil && j.Layout().KeyFields() > 1 {
		settings[KeyFields] = strconv.Itoa(j.Layout().KeyFields())
		settings[Partitioner] = "org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner"
		settings[PartitionerOptions] = "-k1,1"
	}
	return settings
}

// Properties of a Hadoop job.
const (
	KeyFields          = "stream.num.map.output.key.fields"
	Partitioner        = "mapred.partitioner.class"
	PartitionerOptions = "mapreduce.partition.keypartitioner.options"
	Reduces            = "mapreduce.job.reduces"
	// Recovery is whether a job's new master keeps the work of the tasks that had finished.
	// In a job with reducers, it forgets the files that its map tasks wrote.
	Recovery = "yarn.app.mapreduce.am.job.recovery.enable"
	// HangLimit is how long a task may go without finishing a record or moving a byte.
	HangLimit = "sluice.hang.limit"
)

// LastPhase is the phase that writes the job's output.
func LastPhase(j *jobdef.Job) string {
	if j.Reducer == nil {
		return spec.Map
	}
	return spec.Reduce
}

// Plumbing gives the properties that must keep Hadoop's defaults, with those.
func Plumbing(j *jobdef.Job) map[string]string {
	settings := map[string]string{"stream.map.input": "text", "stream.non.zero.exit.is.failure": "true"}
	if j.Reducer != nil {
		settings[KeyFields], settings["num.key.fields.for.partition"] = "1", "1"
		settings["stream.map.output"], settings["stream.reduce.input"] = "text", "text"
		settings["stream.map.output.field.separator"], settings["stream.reduce.input.field.separator"] = "\t", "\t"
		settings["mapreduce.map.output.key.field.separator"] = "\t"
	}
	return settings
}

// KeyOnly is the setting under which Hadoop stores the lines of the job's last
// phase as they are, and adds no TAB.
func KeyOnly(j *jobdef.Job) (property, value string) {
	return "stream." + LastPhase(j) + ".output", "keyonlytext"
}

// UTF8Locale reports whether a JVM in that environment keeps text that is not ASCII.
func UTF8Locale(getenv func(string) string) bool {
	return strings.Contains(strings.ToUpper(cmp.Or(getenv("LC_ALL"), getenv("LC_CTYPE"), getenv("LANG"))), "UTF")
}
