package column

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func padded(data ...byte) []byte { return append(sized(nil, len(data))[:0], data...) }

func TestHybridReadsWhatTheLibraryWritesInAnyBatches(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for width := range 33 {
		var want []int32
		for len(want) < 3000 {
			v := int32(random.Uint64N(1 << width))
			for range 1 + random.IntN(40)*(random.IntN(20)/19) {
				want = append(want, v)
			}
		}
		data, err := (&rle.Encoding{BitWidth: width}).EncodeInt32(nil, want)
		require.NoError(t, err)
		h, got := hybrid{data: padded(data...), width: width}, make([]int32, len(want))
		for rest := got; len(rest) > 0; {
			n := min(random.IntN(100), len(rest))
			require.NoError(t, h.read(rest[:n]))
			rest = rest[n:]
		}
		assert.Equal(t, want, got, "width %d", width)
		assert.ErrorIs(t, h.read(make([]int32, 8)), errShort)
	}
}

func TestShortRunsAreRefusedWhereTheLibraryMakesUpValues(t *testing.T) {
	run := padded(2<<1|1, 1, 2, 3) // claims 16 bytes
	values, err := (&rle.Encoding{BitWidth: 8}).DecodeInt32(nil, run)
	require.NoError(t, err)
	assert.Len(t, values, 16)
	assert.ErrorIs(t, (&hybrid{data: run, width: 8}).read(make([]int32, 4)), errShort)

	deltas, err := new(delta.BinaryPackedEncoding).EncodeInt32(nil, []int32{1, 1000, 5, 70000})
	require.NoError(t, err)
	_, _, err = cutDeltas(deltas[:13], 4, 32)
	assert.ErrorIs(t, err, errDelta)
}

func TestOldPackedLevelsStartAtTheHighBit(t *testing.T) {
	h, rest, err := cutLevels(padded(0b00000101, 0b00111001, 0b01110111, 9), format.BitPacked, 8, 3)
	require.NoError(t, err)
	got := make([]int32, 8)
	require.NoError(t, h.read(got))
	assert.Equal(t, []int32{0, 1, 2, 3, 4, 5, 6, 7}, got)
	assert.Equal(t, []byte{9}, rest)
}

func TestBounds(t *testing.T) {
	floats := func(values ...float64) (s staged) {
		for _, f := range values {
			s.words = append(s.words, math.Float64bits(f))
		}
		return s
	}
	texts := func(values ...string) (s staged) {
		for _, v := range values {
			s.addText(v)
		}
		return s
	}
	double, minusOne := Node{Type: format.Double, Width: 8}, uint64(math.MaxUint64)
	for name, c := range map[string]struct {
		node         Node
		values, want staged
	}{
		"signed":   {Node{Type: format.Int32, Width: 4}, staged{words: []uint64{3, minusOne, 0}}, staged{words: []uint64{minusOne, 3}}},
		"unsigned": {Node{Type: format.Int64, Width: 8, Logical: Unsigned}, staged{words: []uint64{minusOne, 3}}, staged{words: []uint64{3, minusOne}}},
		"floats":   {double, floats(-1, -2.5, math.Inf(1), 7), floats(-2.5, math.Inf(1))},
		"zeros":    {double, floats(0), floats(math.Copysign(0, -1), 0)},
		"NaN":      {double, floats(1, math.NaN()), staged{}},
		"text":     {Node{Type: format.ByteArray}, texts("é", "", "z"), texts("", "é")},
		"long":     {Node{Type: format.ByteArray}, texts("a", string(make([]byte, 300))), staged{}},
		"decimals": {Node{Type: format.FixedLenByteArray, Logical: Decimal}, texts("\x01", "\xff", "\x80"), texts("\x80", "\x01")},
	} {
		var b bounds
		b.add(&c.node, &c.values)
		least, greatest := b.encode(&c.node)
		plain := c.node.Type
		if c.node.IsBytes() {
			plain = format.FixedLenByteArray
		}
		assert.Equal(t, string(c.want.appendPlain(nil, plain)), string(least)+string(greatest), name)
	}
}

// readChunk decodes a chunk of one data page, after a dictionary of its first bytes.
func readChunk(n *Node, codec format.CompressionCodec, h format.PageHeader, page []byte) error {
	dictionary, _ := thrift.Marshal(&compact, &format.PageHeader{
		Type: format.DictionaryPage, DictionaryPageHeader: thrift.New(format.DictionaryPageHeader{}),
	})
	h.CompressedPageSize, h.CRC = int32(len(page)), int32(crc32.ChecksumIEEE(page))
	header, _ := thrift.Marshal(&compact, &h)
	if n.Type == format.Boolean {
		dictionary = nil
	}
	file := bytes.Join([][]byte{dictionary, header, page}, nil)
	r := NewReader(bytes.NewReader(file), n, 0)
	err := r.Start(Chunk{end: int64(len(file)), entries: int64(h.DataPageHeader.V.NumValues), codec: codec}, 0)
	for count := 1; err == nil && count > 0; {
		if count, err = r.Available(); count > 0 {
			err = r.Next(count)
		}
	}
	return err
}

func TestClaimsOfSizeAreRefusedBeforeAnythingIsAllocated(t *testing.T) {
	page := func(size, entries int32, e format.Encoding) format.PageHeader {
		return format.PageHeader{UncompressedPageSize: size, DataPageHeader: thrift.New(format.DataPageHeader{NumValues: entries, Encoding: e})}
	}
	n := &Node{Type: format.Int64, Width: 8}
	assert.ErrorIs(t, readChunk(n, format.Snappy, page(MaxPage+1, 1, format.Plain), []byte{0}), errPageTooLarge)
	assert.ErrorIs(t, readChunk(n, format.Snappy, page(8, 1, format.Plain), binary.AppendUvarint(nil, 1<<30)), errWrongSize)
	deltas := append(binary.AppendUvarint([]byte{128, 1, 4}, 1<<30), 0)
	assert.ErrorIs(t, readChunk(n, format.Uncompressed, page(9, 1<<30, format.DeltaBinaryPacked), deltas), errTooManyValues)

	for want, footer := range map[string][]byte{
		"past the limit of": binary.AppendUvarint([]byte{0x29, 0xfc}, 1<<30),
		"nested too deeply": bytes.Repeat([]byte{0x1c}, 1000),
	} {
		file := append(binary.LittleEndian.AppendUint32(append([]byte(magic), footer...), uint32(len(footer))), magic...)
		_, err := new(Footers).Read(io.NewSectionReader(bytes.NewReader(file), 0, int64(len(file))))
		assert.ErrorContains(t, err, want)
	}
}

// FuzzPage reaches the decoders that a checksum would keep a fuzzed file from.
func FuzzPage(f *testing.F) {
	ints, _ := new(delta.BinaryPackedEncoding).EncodeInt64(nil, []int64{1, 1000, 5, 70000})
	text, _ := new(delta.ByteArrayEncoding).EncodeByteArray(nil, []byte("abaabcabd"), []uint32{0, 2, 3, 6, 9})
	f.Add(uint8(format.Int64), uint8(format.DeltaBinaryPacked), uint8(0), uint8(0), uint16(4), ints)
	f.Add(uint8(format.ByteArray), uint8(format.DeltaByteArray), uint8(0), uint8(0), uint16(4), text)
	f.Add(uint8(format.Boolean), uint8(format.Plain), uint8(1), uint8(0), uint16(8), []byte{2, 0, 0, 0, 3, 0x55, 7})
	f.Fuzz(func(t *testing.T, physical, encoding, def, codec uint8, entries uint16, page []byte) {
		n := &Node{Type: format.Type(physical % 8), Def: int32(def % 4), Rep: int32(def % 4 / 2)}
		require.NoError(t, n.measure(3))
		_ = readChunk(n, format.CompressionCodec(codec%8), format.PageHeader{
			UncompressedPageSize: int32(len(page)),
			DataPageHeader: thrift.New(format.DataPageHeader{
				NumValues: int32(entries), Encoding: format.Encoding(encoding % 10),
				DefinitionLevelEncoding: format.RLE + format.Encoding(def/128), RepetitionLevelEncoding: format.RLE,
			}),
		}, page)
	})
}

func BenchmarkDictionary(b *testing.B) {
	var page staged
	for range pageRows {
		page.addText("id" + strconv.Itoa(rand.IntN(100)))
	}
	index := make([]int32, pageRows)
	b.Run("table", func(b *testing.B) {
		var d dictionary
		for d.reset(); b.Loop(); {
			d.number(index, &page)
		}
	})
	b.Run("map", func(b *testing.B) {
		for numbers := map[string]int32{}; b.Loop(); {
			for i := range index {
				n, ok := numbers[page.text(i)]
				if index[i] = n; !ok {
					numbers[page.text(i)] = int32(len(numbers))
				}
			}
		}
	})
}
