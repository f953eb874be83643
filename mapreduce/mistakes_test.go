package mapreduce_test

import (
	"bytes"
	"io"
	"iter"
	"log"
	"log/slog"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/di"
	"github.com/sluice/sluice/mapreduce"
)

type closesItself struct{ quiet }

func (*closesItself) Close() error { return nil }

type cleansUp struct{}

func (*cleansUp) Reduce(string, iter.Seq[none], mapreduce.Emit[string, none]) error { return nil }
func (*cleansUp) Cleanup(mapreduce.Emit[string, none]) error                        { return nil }

type closesInFlush struct{ quiet }

func (*closesInFlush) Close() error                               { return nil }
func (c *closesInFlush) Flush(mapreduce.Emit[string, none]) error { return c.Close() }

type embedsCloser struct {
	quiet
	io.Closer `inject:""`
}

func TestWorkersThatMayHaveClose(t *testing.T) {
	for _, job := range []*textJob{
		mapreduce.MapOnly("flushes", &closesInFlush{}),
		mapreduce.MapOnly("embeds", &embedsCloser{}).Share(func(c *di.Container) { di.Bind[io.Closer](c, io.NopCloser(nil)) }),
	} {
		_, _, err := run(job, mapreduce.Options{})
		assert.NoError(t, err, job.Name())
	}
}

type logsItsKey struct {
	Key string `inject:""`
}

func (m *logsItsKey) Map(string, mapreduce.Emit[string, none]) error {
	log.Print("dialing with ", m.Key)
	slog.Info("dialed", "key", m.Key)
	return nil
}

func TestSecretsAreHiddenInTheStandardLoggers(t *testing.T) {
	var logged bytes.Buffer
	defer log.SetOutput(log.Writer())
	log.SetOutput(&logged)
	_, _, err := run(mapreduce.MapOnly("j", &logsItsKey{}).Secret("key", ""), mapreduce.Options{Params: map[string]string{"key": "swordfish"}})
	require.NoError(t, err)
	assert.Contains(t, logged.String(), "dialing with [secret]")
	assert.Contains(t, logged.String(), "key=[secret]")
	assert.Same(t, &logged, log.Writer(), "the logger is left as it was")
}
