package corpus

import (
	"time"

	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/flow"
	"github.com/sluice/sluice/mapreduce/format"
)

type order struct {
	Shop     string
	Discount *float64 `json:"dicsount"`
}

type discounts struct{}

func (discounts) Map(o order, emit emit[float64]) error {
	if o.Discount != nil {
		emit(o.Shop, *o.Discount)
	}
	return nil
}

// logsDays is right but for its named output.
type logsDays struct {
	Days mapreduce.Out[int] `inject:""`
}

func (l *logsDays) Map(line string, emit emit[float64]) error {
	shop, hours := parseSale(line)
	emit(shop, hours)
	l.Days(time.Unix(int64(hours*3600), 0).Day())
	return nil
}

// checkFaults show only in real files, or in another place.
func checkFaults() []Entry {
	totals := flow.Job(flow.New("flow-local-days"), mapreduce.New("totals", prices, total[float64]{}))
	days := mapreduce.MapFunc(func(p pair[float64], emit emit[int]) error {
		emit(p.Key, time.Unix(int64(p.Value*3600), 0).Hour())
		return nil
	})
	return []Entry{
		job(mapreduce.MapOnly("misspelt-optional-key", discounts{}).Input(format.JSONLines[order]()), `{"shop":"a","discount":1}`).
			caughtBy(Check, `order.Discount is empty in all 1 records of the sample, and no field takes their "discount"`),
		job(mapreduce.MapOnly("local-day-in-a-named-output", &logsDays{}).Also(mapreduce.To("days", format.JSONLines[int]())), sales).caughtBy(Check, "local time zone"),
		steps(flow.Job(totals.Flow(), mapreduce.MapOnly("hours", days), totals), sales).caughtBy(Check, "job flow-local-days.hours would give different results"),
	}
}
