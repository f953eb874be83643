package clustertest

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/s3test"
)

// BenchmarkWordsFromABucket counts the words of Debian's dict-gcide, once and ten
// times over, from the disk and from a bucket whose every request waits 30 ms.
func BenchmarkWordsFromABucket(b *testing.B) {
	file, err := os.Open("/usr/share/dictd/gcide.dict.dz")
	if err != nil {
		b.Skip(err)
	}
	b.Cleanup(func() { _ = file.Close() })
	unzipped, err := gzip.NewReader(file)
	require.NoError(b, err)
	text, err := io.ReadAll(unzipped)
	require.NoError(b, err)

	near := newBucket(b)
	far := near.Behind(b, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		time.Sleep(30 * time.Millisecond)
		server.ServeHTTP(w, r)
	})
	p := Build(b, nil, "examples/wordcount").With(far.Env()...)
	for _, times := range []int{1, 10} {
		name := fmt.Sprint("words-", times)
		near.write(b, map[string]string{name: strings.Repeat(string(text), times)})
		for _, from := range []struct{ name, root string }{{"disk", near.disk}, {"bucket", s3test.Bucket}} {
			b.Run(name+"/"+from.name, func(b *testing.B) {
				for b.Loop() {
					p.Must(b, "run", "-input", from.root+"/"+name, "-output", near.disk+"/out", "-overwrite")
				}
			})
		}
	}
}
