package contract

import (
	"context"
	"io"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/testing/testjob"
	"github.com/sluice/sluice/mapreduce"
)

func TestEncodeKeepsEveryByteOnOneLine(t *testing.T) {
	want := Manifest{Params: map[string]string{"text": "caf\xe9\n\x00${x}", "empty": ""}}
	line := Encode(want)
	assert.NotContains(t, string(line), "\n")
	got, err := Decode[Manifest](append(line, '\n'))
	require.NoError(t, err)
	assert.Equal(t, want, got)
	_, err = Decode[Manifest](line[:len(line)/2])
	assert.Error(t, err)
}

func TestAFeedAccountsForEveryByte(t *testing.T) {
	feed := NewFeed([]storage.File{{Path: "gs://b/a", Size: 205}, {Path: "gs://c/a"}, {Path: "gs://b/z.gz", Size: 900}}, 100)
	assert.Equal(t, 4, feed.Splits)
	assert.Equal(t, []int{0, 1, -1}, []int{feed.Find("gs://b/a"), feed.Find("gs://c:1/a"), feed.Find("gs://b/_tmp/a")})
	zipped := FedSplit{2, 0, 900}
	for name, c := range map[string]struct {
		splits []FedSplit
		want   string
	}{
		"whole":              {[]FedSplit{zipped, {0, 100, 105}, {1, 0, 0}, {0, 0, 100}}, ""},
		"larger splits":      {[]FedSplit{zipped, {0, 0, 205}}, ""},
		"a file is missing":  {[]FedSplit{{0, 0, 205}}, "no task read gs://b/z.gz from byte 0"},
		"a start is missing": {[]FedSplit{zipped, {0, 100, 105}}, "no task read gs://b/a from byte 0"},
		"an end is missing":  {[]FedSplit{zipped, {0, 0, 100}}, "no task read gs://b/a from byte 100"},
		"read twice":         {[]FedSplit{zipped, zipped, {0, 0, 205}}, "z.gz was not divided as planned"},
		"parts share a name": {[]FedSplit{zipped, {0, 0, 50}, {0, 50, 155}}, "not divided as planned at byte 50"},
	} {
		if err := feed.Check(c.splits); c.want == "" {
			assert.NoError(t, err, name)
		} else {
			assert.ErrorContains(t, err, c.want, name)
		}
	}
}

// dying is a disk whose process is killed half way through a write.
type dying struct{ mapreduce.Storage }

type halfWriter struct{ io.WriteCloser }

func (d dying) Create(ctx context.Context, name string) (io.WriteCloser, error) {
	file, err := d.Storage.Create(ctx, strings.TrimPrefix(name, "dying://"))
	return halfWriter{file}, err
}

func (w halfWriter) Write(p []byte) (int, error) {
	_, _ = w.WriteCloser.Write(p[:len(p)/2])
	_ = w.Close()
	runtime.Goexit()
	return 0, nil
}

func TestAnAttemptKilledWhileItWritesItsCountersIsNotCounted(t *testing.T) {
	dir, tally := t.TempDir(), Tally{Counters: Counters{"job": {"n": 1}}}
	var killed sync.WaitGroup
	killed.Go(func() {
		_ = WriteCounters(t.Context(), storage.Mux{"dying": dying{storage.Disk{}}}, "dying://"+dir, "map-0", 1, tally)
	})
	killed.Wait()
	require.NoError(t, WriteCounters(t.Context(), nil, dir, "map-0", 0, tally))
	require.Len(t, testjob.Read(t, dir, ""), 2)

	total := Counters{"job": {}}
	_, err := SumCounters(t.Context(), storage.Disk{}, dir, total)
	require.NoError(t, err)
	assert.Equal(t, tally.Counters, total)
}
