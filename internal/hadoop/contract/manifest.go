// Package contract is what submit and the workers that it starts agree on.
//
// Submit ships a [Manifest], and gives each map task an [Assignment] as its one
// line of input. A task that succeeds leaves a file of its counters, and one
// that fails leaves its error. All of it is gob, which keeps every byte of a
// string, and never passes through a command line or Hadoop's configuration.
package contract

import (
	"bytes"
	"encoding/base64"
	"encoding/gob"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/files/commit"
	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/jobdef"
)

// Names in a task's environment and working folder.
const (
	// SubmitVar is set for the workers of submit, to [Version].
	SubmitVar = "SLUICE_SUBMIT"
	// Version changes whenever anything in this package does.
	Version = "4"
	// ManifestFile holds the Manifest.
	ManifestFile = "sluice-manifest"
)

// SecretFile holds the secret parameter of that name, in the staging folder. It is
// not shipped, since Hadoop's copies could outlast the job.
func SecretFile(name string) string { return "sluice-secret-" + name }

// Manifest is one run of a job.
type Manifest struct {
	Params      map[string]string
	Secrets     map[string]string // the path of each
	Access      map[string]string // the folder of each scheme that is [Delegable]
	Files       map[string][]storage.File
	Routing     jobdef.Routing
	MaxBad      int64
	MaxBadShare float64
	Profile     bool
	Compress    string
	Partition   string
	Splits      int // of all assignments together

	// HadoopInputs is set if Hadoop reads the inputs, and writes their lines to stdin.
	// If not, tasks get assignments.
	HadoopInputs []string
	Feed         *Feed // what those must give
	// Assignments is set where Hadoop names the mappers' parts. Each task then takes
	// the one of its own number, not the one on stdin, which keeps the parts in order.
	Assignments []Assignment
	// Required holds the properties on which the result depends. A node's files can
	// override those of a job.
	Required map[string]string
	// Output is the Hadoop job's output folder, or empty if only Hadoop can write
	// there, and so the result goes through stdout.
	Output string
	// Uploads is set if the result goes to a bucket, and Output gets only tickets.
	Uploads commit.Uploads
	// Reports is the folder for errors, and for counters where Output is empty.
	// If it is empty itself, nobody waits for either.
	Reports string
}

// Assignment is the work of one map task.
type Assignment struct {
	Number int // Hadoop numbers tasks in an order of its own
	Source int // the index in Job.Sources
	Pieces []Piece
}

// Piece is one split of an [Assignment].
type Piece struct {
	storage.Split
	Number int
}

// Encode gives v as one line, without an ending.
func Encode[T any](v T) []byte {
	var b bytes.Buffer
	if err := gob.NewEncoder(&b).Encode(v); err != nil {
		panic(err) // this package's types can all be encoded
	}
	return base64.StdEncoding.AppendEncode(nil, b.Bytes())
}

// Decode reads what [Encode] gave, with or without a line ending.
func Decode[T any](line []byte) (v T, err error) {
	err = gob.NewDecoder(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(line))).Decode(&v)
	return v, err
}

// ErrorName names the file in which an attempt, by Hadoop's id, says why it failed.
func ErrorName(attempt string) string { return "errors/" + attempt }

// AttemptNumber is how many times a task was tried before the attempt of that id.
func AttemptNumber(id string) int {
	n, _ := strconv.Atoi(id[strings.LastIndexByte(id, '_')+1:])
	return n
}
