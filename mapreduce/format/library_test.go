package format_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/avro/ocf"

	"github.com/sluice/sluice/internal/testing/splittest"
)

// BenchmarkDecodersBesideLibraries reads one file with our decoder, and with the
// library that could replace it.
func BenchmarkDecodersBesideLibraries(b *testing.B) {
	libraries := map[string]func(file io.Reader) (next func(*visit) error){
		"JSONLines": func(file io.Reader) func(*visit) error {
			d := json.NewDecoder(file)
			return func(v *visit) error { return d.Decode(v) }
		},
		"Avro": func(file io.Reader) func(*visit) error {
			r, err := ocf.NewReader(file)
			require.NoError(b, err)
			return func(v *visit) error { return r.Decode(v) }
		},
		"CSV": func(file io.Reader) func(*visit) error {
			r := csv.NewReader(file)
			r.ReuseRecord = true
			_, err := r.Read()
			require.NoError(b, err)
			return func(v *visit) error { return readVisit(r, v) }
		},
	}
	records := visits(20_000)
	for name, f := range allFormats[visit]() {
		file, err := splittest.WriteAll(f, records...)
		require.NoError(b, err)
		b.Run(name+"/ours", func(b *testing.B) {
			for b.Loop() {
				require.Equal(b, len(records), drain(b, f, file))
			}
		})
		b.Run(name+"/library", func(b *testing.B) {
			for b.Loop() {
				n, next := 0, libraries[name](bytes.NewReader(file))
				for v := new(visit); next(v) == nil; *v = (visit{}) {
					n++
				}
				require.Equal(b, len(records), n)
			}
		})
	}
}

func readVisit(r *csv.Reader, v *visit) error {
	row, err := r.Read()
	if err != nil {
		return err
	}
	var errs [5]error
	v.Page, v.Parent = row[1], new(int)
	v.User, errs[0] = strconv.Atoi(row[0])
	v.Score, errs[1] = strconv.ParseFloat(row[2], 64)
	v.Paid, errs[2] = strconv.ParseBool(row[3])
	v.When, errs[3] = time.Parse(time.RFC3339, row[4])
	*v.Parent, errs[4] = strconv.Atoi(row[5])
	return errors.Join(errs[:]...)
}
