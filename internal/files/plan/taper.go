package plan

import (
	"math"

	spec "github.com/sluice/sluice/internal/spec"
)

// maxTapered keeps a file whose records differ much in cost from resting on one task.
const maxTapered = 128 << 20

// Taper joins neighbouring splits of a file, more at first and fewer towards the end. Small splits
// are needed only so that the workers end together, and to find the first record of one costs time.
// Workers beyond the cores start only if tasks wait, and then one split each is enough.
func Taper(splits []Split, workers, cores int) (joined []Split) {
	var left, most int64
	for _, s := range splits {
		left += s.Len()
	}
	largest := min(left/int64(workers), maxTapered)
	for _, s := range splits {
		n := len(joined) - 1
		// A split with an ETag is fetched ahead by its bounds.
		if n >= 0 && follows(s, joined[n]) && s.ETag == "" && s.Sample == (spec.Sample{}) && joined[n].Len()+s.Len() <= most {
			joined[n].End = s.End
		} else {
			joined, most = append(joined, s), min(left/int64(2*min(workers, cores)), largest)
		}
		left -= s.Len()
	}
	return joined
}

func follows(s, last Split) bool {
	return s.From == last.From && s.Path == last.Path && last.End != math.MaxInt64 && s.Start == last.End
}
