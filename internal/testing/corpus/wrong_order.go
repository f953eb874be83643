package corpus

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/format"
)

// orderFaults depend on the order of values, on the combiner or on chance, or misread their input.
func orderFaults() []Entry {
	const order, chance = "depends on the order of values", "another result each time"
	first := each[float64, float64](func(v []float64) float64 { return v[0] })
	return []Entry{
		job(mapreduce.New("first-price", prices, first), sales).caughtBy(Mrtest, order),
		job(mapreduce.New("last-price", prices, each[float64, float64](func(v []float64) float64 { return v[len(v)-1] })), sales).caughtBy(Mrtest, order),
		job(mapreduce.New("first-price-beside-a-time", quotes, each[quote, float64](func(q []quote) float64 { return q[0].Price })),
			"tea 9.5\ntea 9.75\n").caughtBy(Mrtest, order),
		job(mapreduce.New("first-price-with-tax", quotes, each[quote, float64](func(q []quote) float64 { return q[0].Price * 1.2 })),
			"tea 9.5\ntea 9.75\n").caughtBy(Mrtest, order),
		job(mapreduce.New("first-version", releases{}, firstVersion), "go 3.1\ngo 3.10\n").caughtBy(Mrtest, order),
		job(mapreduce.New("first-of-close-versions", releases{}, firstVersion), "go 3.10\ngo 3.11\n").caughtBy(Mrtest, order),
		job(mapreduce.New("mean-of-means", prices, each[float64, float64](mean)).Combine(func(a, b float64) float64 { return (a + b) / 2 }), sales).
			caughtBy(Mrtest, "must be associative"),
		job(mapreduce.New("count-after-combining", words{}, each[int, int](func(v []int) int { return len(v) })).Combine(mapreduce.Add), prose).
			caughtBy(Mrtest, "the combiner changes the result"),
		job(mapreduce.New("combiner-keeps-the-first", prices, first).SortValues().Combine(func(a, _ float64) float64 { return a }), sales).
			caughtBy(Mrtest, "the combiner"),
		job(mapreduce.New("joined-map-keys", prices, each[float64, string](joinDistinct)), "tea 1\ntea 2\n").caughtBy(Mrtest, chance),
		job(mapreduce.MapOnly("rare-random-drop", rareDrop{}), sales).caughtBy(Mrtest, chance),
		job(mapreduce.New("marshaler-drops-a-field", salesAs[money](func(p float64) money { return money{p, "EUR"} }),
			each[money, int](func(m []money) int { return len(m) })), sales).caughtBy(Mrtest, "money.Currency is lost"),
		job(mapreduce.New("misspelt-column", byShop{}, total[float64]{}).Input(format.CSV[misspeltSale]()), "shop,price\nnorth,3\n").
			caughtBy(Mrtest, "Prise"),
	}
}

type quote struct{ Price, Millis float64 }

var quotes = salesAs[quote](func(price float64) quote { return quote{price, 1.7e12 + price*4000} })

type release struct {
	Version string
	Share   float64
}

type releases struct{}

func (releases) Map(line string, emit emit[release]) error {
	name, version, _ := strings.Cut(line, " ")
	emit(name, release{version, 0.5})
	return nil
}

var firstVersion = each[release, string](func(r []release) string { return r[0].Version })

func joinDistinct(values []float64) string {
	set := map[string]bool{}
	for _, v := range slices.Sorted(slices.Values(values)) {
		set[strconv.FormatFloat(v, 'g', -1, 64)] = true
	}
	return strings.Join(slices.Collect(maps.Keys(set)), ",")
}

type rareDrop struct{}

func (rareDrop) Map(line string, emit emit[float64]) error {
	if rand.IntN(200) > 0 {
		emit(parseSale(line))
	}
	return nil
}

type money struct {
	Amount   float64
	Currency string
}

func (m money) MarshalText() ([]byte, error) {
	return strconv.AppendFloat(nil, m.Amount, 'g', -1, 64), nil
}

func (m *money) UnmarshalText(text []byte) (err error) {
	m.Amount, err = strconv.ParseFloat(string(text), 64)
	return err
}

type misspeltSale struct {
	Shop  string
	Prise float64
}

type byShop struct{}

func (byShop) Map(s misspeltSale, emit emit[float64]) error {
	emit(s.Shop, s.Prise)
	return nil
}
