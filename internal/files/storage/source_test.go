package storage

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sluice/sluice/internal/testing/seeded"
	"github.com/sluice/sluice/mapreduce"
)

// source writes a file and opens it as one split.
func source(t testing.TB, name string, data []byte) *Source {
	require.NoError(t, os.WriteFile(name, data, 0o666))
	return listed(t.Context(), t, name)
}

func listed(ctx context.Context, t testing.TB, name string) *Source {
	files, err := List(ctx, Disk{}, []string{name})
	require.NoError(t, err)
	return Plan(files, mapreduce.ByFile, 1)[0].Source(ctx, Disk{})
}

func readAll(s *Source, offset int64) (string, error) {
	var data []byte
	r, err := s.Open(offset)
	if err == nil {
		data, err = io.ReadAll(r)
	}
	return string(data), errors.Join(err, s.Close())
}

func pack(t testing.TB, ext, text string) []byte {
	if name := map[string]string{".bz2": "bzip2", ".xz": "xz", ".lz4": "lz4"}[ext]; name != "" {
		return command(t, []byte(text), name, "-c")
	}
	var buf bytes.Buffer
	w := Compress(&buf, ext)
	_, err := io.WriteString(w, text)
	require.NoError(t, errors.Join(err, w.Close()))
	return buf.Bytes()
}

func command(t testing.TB, in []byte, name string, args ...string) []byte {
	if _, err := exec.LookPath(name); err != nil {
		t.Skip(err)
	}
	cmd := exec.Command(name, args...)
	cmd.Stdin = bytes.NewReader(in)
	out, err := cmd.Output()
	require.NoError(t, err)
	return out
}

func numbers(n int) string {
	var text strings.Builder
	for rng := rand.New(rand.NewPCG(1, 2)); text.Len() < n; {
		fmt.Fprintln(&text, rng.Uint32())
	}
	return text.String()
}

var extensions = []string{".gz", ".zst", ".deflate", ".bz2", ".xz", ".lz4"}

func TestPlan(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		file := File{Path: "/a", Size: rapid.Int64Range(0, 10_000).Draw(t, "file")}
		size, next := rapid.Int64Range(1, 3000).Draw(t, "size"), int64(0)
		var lens []int64
		for _, s := range Plan([]File{file}, mapreduce.ByLine, size) {
			if s.Start != next {
				t.Fatalf("a split starts at %d, not %d", s.Start, next)
			}
			next, lens = s.End, append(lens, s.Len())
		}
		require.EqualValues(t, int64(math.MaxInt64), next)
		require.LessOrEqual(t, slices.Max(lens)-slices.Min(lens), int64(1))
		require.LessOrEqual(t, slices.Max(lens), size+size/2)
		require.GreaterOrEqual(t, slices.Min(lens), min(file.Size, size*3/4))
	})
	whole := Plan([]File{{Path: "/a.GZ", Size: 99}, {Path: "/a.lz4", Size: 99}, {Path: "-", Size: -1}}, mapreduce.ByLine, 1)
	require.Len(t, whole, 3)
	require.Len(t, Plan([]File{{Path: "/a", Size: 99}}, mapreduce.ByFile, 1), 1)
	text, err := json.Marshal(whole)
	require.NoError(t, err)
	var back []Split
	require.NoError(t, json.Unmarshal(text, &back))
	assert.Equal(t, whole, back)
}

func TestDecompress(t *testing.T) {
	tree(t)
	for _, ext := range extensions {
		for _, size := range []int{0, 100, 3 * aheadFrom} {
			if size > aheadFrom && ext != ".gz" {
				continue // reading ahead is the same for all
			}
			t.Run(fmt.Sprint(ext, size), func(t *testing.T) {
				text := numbers(size)
				data := slices.Concat(pack(t, ext, text), pack(t, ext, ""), pack(t, ext, "end"))
				s := source(t, "f"+strings.ToUpper(ext), data)
				got, err := readAll(s, 2)
				require.NoError(t, err)
				assert.True(t, (text + "end")[2:] == got)
				assert.EqualValues(t, len(data), s.BytesRead())

				got, err = readAll(Stream(t.Context(), "f"+ext, iotest.HalfReader(bytes.NewReader(data))), 0)
				require.NoError(t, err)
				assert.True(t, text+"end" == got)
			})
		}
	}
}

func TestAgreesWithCommands(t *testing.T) {
	tree(t)
	for _, name := range []string{"gzip", "zstd"} {
		for i, text := range []string{"", numbers(200_000)} {
			ext, err := Compression(name)
			require.NoError(t, err)
			path := fmt.Sprint("new/", i, ext)
			w, err := Create(t.Context(), Disk{}, path)
			require.NoError(t, err)
			_, err = io.WriteString(w, text)
			require.NoError(t, errors.Join(err, w.Close(), w.Close()))
			assert.True(t, text == string(command(t, nil, name, "-dc", path)))

			got, err := readAll(source(t, "theirs"+ext, command(t, []byte(text), name, "-c")), 0)
			require.NoError(t, err)
			assert.True(t, text == got)
		}
	}
}

func TestDamageIsNeverTheEnd(t *testing.T) {
	tree(t)
	for _, ext := range extensions {
		t.Run(ext, func(t *testing.T) {
			text := numbers(100)
			member := pack(t, ext, text)
			data := slices.Concat(member, member)
			read := func(data []byte) (string, error) {
				got, err := readAll(Stream(t.Context(), "f"+ext, bytes.NewReader(data)), 0)
				require.NotErrorIs(t, err, io.EOF)
				require.NotErrorIs(t, err, io.ErrUnexpectedEOF)
				return got, err
			}
			for n := range data {
				if _, err := read(data[:n]); n != 0 && n != len(member) {
					require.ErrorContains(t, err, "f"+ext+" is c", "cut at %d of %d", n, len(data))
				}
				flipped := slices.Clone(data)
				flipped[n] ^= 0x10
				if got, err := read(flipped); err == nil {
					require.Equal(t, text+text, got, "byte %d changed", n)
				}
				got, err := read(data) // by a decoder that has failed before
				require.NoError(t, err)
				require.Equal(t, text+text, got)
			}
			_, err := read(append(member, "junk after the end"...))
			assert.ErrorContains(t, err, "corrupt")
			got, err := readAll(source(t, "empty"+ext, nil), 0)
			assert.NoError(t, err)
			assert.Empty(t, got)
		})
	}
}

func TestRefusals(t *testing.T) {
	tree(t)
	for _, ext := range []string{".lzo_deflate", ".LZO"} {
		_, err := readAll(source(t, "f"+ext, []byte("x")), 0)
		assert.ErrorIs(t, err, errors.ErrUnsupported)
	}
	_, err := Compression("xz")
	assert.ErrorContains(t, err, "gzip or zstd")
	_, err = Create(t.Context(), Disk{}, "f.bz2")
	assert.ErrorContains(t, err, "cannot write bzip2")
	assert.NoFileExists(t, "f.bz2")

	header, err := (&zstd.Header{WindowSize: 2 * maxZstdWindow}).AppendTo(nil)
	require.NoError(t, err)
	_, err = readAll(source(t, "wide.zst", append(header, 1, 0, 0)), 0)
	assert.ErrorContains(t, err, "limit of 128 MB")

	s := Stream(t.Context(), Stdin, strings.NewReader("x"))
	_, err = s.Open(0)
	require.NoError(t, err)
	_, err = readAll(s, 0)
	assert.ErrorContains(t, err, "only once")
}

func TestShrunkFile(t *testing.T) {
	tree(t)
	member := pack(t, ".gz", "a line\n")
	for _, name := range []string{"f", "f.gz"} {
		s := source(t, name, slices.Concat(member, member))
		require.NoError(t, os.Truncate(name, int64(len(member))))
		_, err := readAll(s, 0)
		assert.ErrorContains(t, err, "shrank")
	}
}

func TestReadErrorIsNeverTheEnd(t *testing.T) {
	for _, ext := range []string{"", ".gz", ".zst"} {
		r := io.MultiReader(bytes.NewReader(pack(t, ext, "text")), iotest.ErrReader(fmt.Errorf("connection lost: %w", io.EOF)))
		_, err := readAll(Stream(t.Context(), "f"+ext, r), 0)
		assert.ErrorContains(t, err, "connection lost")
		assert.NotErrorIs(t, err, io.EOF)
	}
}

func TestCloseReportsWriteErrors(t *testing.T) {
	full := errors.New("disk full")
	for _, ext := range []string{"", ".gz", ".zst"} {
		r, pipe := io.Pipe()
		r.CloseWithError(full)
		w := Compress(pipe, ext)
		_, _ = io.WriteString(w, "text")
		assert.ErrorIs(t, w.Close(), full)
		assert.NotEmpty(t, pack(t, ext, "the pooled encoder still works"))
	}
}

func TestBytesReadStaysInTheSplit(t *testing.T) {
	dir := tree(t, "0123456789")
	s := Split{File: File{Path: dir + "/0123456789", Size: 10}, Start: 4, End: 8}.Source(t.Context(), Disk{})
	for _, c := range []struct{ offset, n, want int64 }{{0, 2, 0}, {4, 3, 3}, {0, 2, 3}, {4, 6, 4}} {
		r, err := s.Open(c.offset)
		require.NoError(t, err)
		_, err = io.CopyN(io.Discard, r, c.n)
		require.NoError(t, err)
		assert.Equal(t, c.want, s.BytesRead())
	}
	require.NoError(t, s.Close())
}

func TestCancel(t *testing.T) {
	tree(t)
	noise := make([]byte, (chunksAhead+2)*chunkSize)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	var big bytes.Buffer
	z, err := gzip.NewWriterLevel(&big, gzip.NoCompression)
	require.NoError(t, err)
	_, err = z.Write(noise)
	require.NoError(t, errors.Join(err, z.Close()))
	for _, c := range []struct {
		name string
		data []byte
	}{{"f", noise}, {"small.gz", pack(t, ".gz", "text")}, {"big.gz", big.Bytes()}, {name: "pipe"}, {name: "pipe.gz"}} {
		ctx, cancel := context.WithCancel(t.Context())
		silent, w := io.Pipe()
		s := Stream(ctx, c.name, silent)
		if c.data != nil {
			require.NoError(t, os.WriteFile(c.name, c.data, 0o666))
			s = listed(ctx, t, c.name)
		}
		r, err := s.Open(0)
		require.NoError(t, err)
		if c.data != nil {
			cancel()
		}
		go func() {
			if c.data == nil {
				_, _ = w.Write([]byte{0x1f}) // once this is taken, the next read blocks
			}
			cancel()
		}()
		_, err = io.ReadAll(r)
		assert.ErrorIs(t, err, context.Canceled, c.name)
		require.NoError(t, errors.Join(s.Close(), w.Close()))
	}
}

func BenchmarkRead(b *testing.B) {
	tree(b)
	for _, ext := range []string{"", ".gz", ".zst"} {
		for _, size := range []int{200, 32 << 20} {
			b.Run(fmt.Sprint(size, ext), func(b *testing.B) {
				text := numbers(size)
				split, buf := source(b, "f"+ext, pack(b, ext, text)).split, make([]byte, chunkSize)
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					s := split.Source(b.Context(), Disk{})
					r, err := s.Open(0)
					for err == nil {
						_, err = r.Read(buf)
					}
					require.ErrorIs(b, errors.Join(err, s.Close()), io.EOF)
				}
			})
		}
	}
}
