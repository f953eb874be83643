package mrtest

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/hadoop/partition"
	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/internal/task/guard"
)

// emitted is a mapper's emit, in wire form.
type emitted struct {
	key, value string
	source     int
}

type group struct {
	key    string
	values []string
}

// part is the input of one reducer.
type part struct {
	number int
	groups []group
}

// shuffle does what lies between mappers and reducers, on text as Hadoop does.
func (c *cluster) shuffle(records []emitted) (parts []part, err error) {
	var groups []group
	if err := guard.Protect(func() (err error) { groups, err = c.group(records); return err }); err != nil {
		return nil, fmt.Errorf("Combine: %w", err) //nolint:staticcheck // the method's name
	}
	if err := guard.Protect(func() error { parts = c.partition(groups); return nil }); err != nil {
		return nil, fmt.Errorf("PartitionBy: %w", err)
	}
	return parts, nil
}

// group sorts records by key, and orders and combines the values of each source.
func (c *cluster) group(records []emitted) (groups []group, err error) {
	slices.SortStableFunc(records, func(a, b emitted) int { return cmp.Or(strings.Compare(a.key, b.key), a.source-b.source) })
	orders, folds := c.random(forOrder), c.random(forCombine)
	for len(records) > 0 {
		var values []string
		first := records[0]
		for ; len(records) > 0 && records[0].key == first.key && records[0].source == first.source; records = records[1:] {
			values = append(values, records[0].value)
		}
		reorder(values, c.order, orders)
		if c.combine != plain && c.Job.Middle.Combines() {
			if values, err = c.wire.Fold(values, foldOrder(c.combine, folds)); err != nil {
				return nil, err
			}
		}
		if c.Job.SortValues {
			slices.Sort(values)
		}
		if last := len(groups) - 1; last >= 0 && groups[last].key == first.key {
			groups[last].values = append(groups[last].values, values...)
		} else {
			groups = append(groups, group{first.key, values})
		}
	}
	return groups, nil
}

func reorder(values []string, how variation, random *rand.Rand) {
	first, last := values[0], values[len(values)-1]
	switch how {
	case fully:
		slices.Reverse(values)
		displace(values, 0, first)
	case randomly:
		random.Shuffle(len(values), func(i, j int) { values[i], values[j] = values[j], values[i] })
		displace(values, len(values)-1, last)
	default:
	}
}

// displace puts another value than was at one end, if there is one, so that taking
// the first or the last value never passes by luck.
func displace(values []string, end int, was string) {
	if i := slices.IndexFunc(values, func(v string) bool { return v != was }); i >= 0 && values[end] == was {
		values[i], values[end] = values[end], values[i]
	}
}

// foldOrder folds all values from the left; or neighbours, starting from the right,
// until one or two are left.
func foldOrder(how variation, random *rand.Rand) func(left int) int {
	keep, reach := 1+random.IntN(2), 1
	return func(left int) int {
		switch {
		case left == 1, how == randomly && left <= keep:
			return -1
		case how == fully:
			return 0
		}
		i := max(left-2-random.IntN(reach), 0)
		reach = 8
		return i
	}
}

func (c *cluster) partition(groups []group) (parts []part) {
	count := c.Job.Reducers
	switch {
	case count > 0:
	case c.reducers == fully:
		count = len(groups)
	case c.reducers == randomly:
		count = 2 + c.random(forReducers).IntN(3)
	}
	if count <= 1 {
		return []part{{0, groups}}
	}
	byNumber, named := map[int][]group{}, map[string]int{}
	hash := c.wire.Partition(partition.Router(c.Job, jobdef.Routing{Reducers: count}))
	for i, g := range groups {
		var n int
		switch apart := c.reducers == fully && c.Job.Reducers == 0; {
		case c.Job.TotalOrder, apart && !c.wire.HasGroups():
			n = i * count / len(groups)
		case apart:
			name := c.wire.Group(g.key)
			named[name] = cmp.Or(named[name], len(named)+1)
			n = named[name] - 1
		default:
			n = hash(g.key)
		}
		byNumber[n] = append(byNumber[n], g)
	}
	for _, n := range slices.Sorted(maps.Keys(byNumber)) {
		parts = append(parts, part{n, byNumber[n]})
	}
	return parts
}
