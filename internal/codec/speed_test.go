package codec_test

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/sluice/sluice/internal/codec"
)

type step struct {
	name string
	run  func(i int)
}

const samples = 1024

// steps returns each operation on a spread of values, so that branches are not all foreseen.
func steps[T any](tb testing.TB, name string, role codec.Role, sample func(*rand.Rand) T) []step {
	c, text, r := mustNew[T](tb, role), mustText[T](tb), rand.New(rand.NewPCG(1, 2))
	var values [samples]T
	var packs, wires, lines [samples]string
	for i := range values {
		values[i] = sample(r)
		v := &values[i]
		packs[i], wires[i], lines[i] = string(c.Pack(nil, v)), string(c.AppendWire(nil, v, false)), string(text.Append(nil, v))
	}
	buf, out := make([]byte, 0, 256), new(T)
	must := func(err error) {
		if err != nil {
			tb.Fatal(err)
		}
	}
	return []step{
		{name + "/Pack", func(i int) { c.Pack(buf, &values[i%samples]) }},
		{name + "/UnpackString", func(i int) { c.UnpackString(packs[i%samples], out) }},
		{name + "/AppendWire", func(i int) { c.AppendWire(buf, &values[i%samples], false) }},
		{name + "/ParseWire", func(i int) { must(c.ParseWire(wires[i%samples], out, false)) }},
		{name + "/Text.Append", func(i int) { text.Append(buf, &values[i%samples]) }},
		{name + "/Text.Parse", func(i int) { must(text.Parse(lines[i%samples], out)) }},
	}
}

type rating struct {
	User, Movie int
	Stars       float64
	When        int64
}

func someRating(r *rand.Rand) rating {
	return rating{r.IntN(250000), r.IntN(200000) >> r.IntN(8), float64(1+r.IntN(10)) / 2, 8e8 + r.Int64N(7e8)}
}

func someWord(r *rand.Rand) string { return strings.Repeat("w", 1+r.IntN(10)) }

func allSteps(tb testing.TB) (all []step) {
	india := time.FixedZone("IST", 19800)
	for _, s := range [][]step{
		steps(tb, "string key", codec.Key, someWord),
		steps(tb, "int key", codec.Key, func(r *rand.Rand) int { return r.IntN(200000) }),
		steps(tb, "struct key", codec.Key, func(r *rand.Rand) pair[string, int] { return pair[string, int]{someWord(r), r.IntN(3000)} }),
		steps(tb, "int value", codec.Value, func(r *rand.Rand) int { return r.IntN(200000) }),
		steps(tb, "struct value", codec.Value, someRating),
		steps(tb, "sorted struct", codec.SortedValue, someRating),
		steps(tb, "time value", codec.Value, func(r *rand.Rand) time.Time { return time.Unix(r.Int64N(2e9), 0).In(india) }),
	} {
		all = append(all, s...)
	}
	return all
}

func TestRecordsCostNoAllocation(t *testing.T) {
	c, text := mustNew[[]tree](t, codec.Value), mustText[[]tree](t)
	nested, buf := []tree{{Name: "a", Kids: []tree{{}}}}, make([]byte, 0, 256)
	for _, s := range append(allSteps(t),
		step{"slice/Pack", func(int) { c.Pack(buf, &nested) }},
		step{"slice/AppendWire", func(int) { c.AppendWire(buf, &nested, false) }},
		step{"slice/Text.Append", func(int) { text.Append(buf, &nested) }},
	) {
		i := 0
		assert.Zero(t, testing.AllocsPerRun(100, func() { i++; s.run(i) }), s.name)
	}
}

func BenchmarkCodec(b *testing.B) {
	r, buf := rand.New(rand.NewPCG(1, 2)), make([]byte, 0, 256)
	var rows [samples]rating
	for i := range rows {
		rows[i] = someRating(r)
	}
	byHand := step{"struct value/strconv by hand", func(i int) {
		v := &rows[i%samples]
		dst := append(strconv.AppendInt(buf, int64(v.User), 10), '\t')
		dst = append(strconv.AppendInt(dst, int64(v.Movie), 10), '\t')
		dst = append(strconv.AppendFloat(dst, v.Stars, 'f', -1, 64), '\t')
		buf = strconv.AppendInt(dst, v.When, 10)[:0]
	}}
	for _, s := range append(allSteps(b), byHand) {
		b.Run(s.name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				s.run(i)
			}
		})
	}
}
