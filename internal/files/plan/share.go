package plan

import (
	"context"
	"errors"
	"hash/fnv"
	"io"
	"io/fs"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/spec/usage"
	"github.com/sluice/sluice/mapreduce"
)

const (
	samplePlaces = 32 // the fewest splits that a sample is drawn from, if there are that many
	perSeek      = 96 << 20
	minWindow    = 64 << 10
	maxWindow    = 32 << 20
)

// checkShares also lifts the count of bad records, if only a share limits them.
func (p *Plan) checkShares() error {
	switch o := &p.Options; {
	case !(0 <= o.Sample && o.Sample <= 1 && 0 <= o.MaxBadShare && o.MaxBadShare <= 1):
		return usage.Errorf("-sample and -max-bad take a share of 0 to 100%%")
	case o.Sample > 0 && o.ReplaceFolders:
		return usage.Errorf("-sample with -replace-folders would mix a sample into whole results: give it an output of its own")
	case o.MaxBadShare > 0 && o.MaxBad == 0:
		o.MaxBad = math.MaxInt64
	}
	return nil
}

// checkSample is for once the inputs are listed.
func (p *Plan) checkSample(ctx context.Context) error {
	o := p.Options
	if (o.Sample > 0 || p.Job.Trial > 0) && slices.ContainsFunc(slices.Concat(p.Inputs...), isStream) {
		return errors.New("a pipe cannot be sampled: save it as a file")
	}
	if o.Sample == 0 || o.Partition == "" || o.Output == "" || o.Overwrite {
		return nil
	}
	// A partition is replaced without asking.
	if _, err := p.FS.Stat(ctx, p.firstFolder()); !errors.Is(err, fs.ErrNotExist) {
		return usage.Errorf("-sample would replace %s: give the sample an output of its own, or use -overwrite", p.firstFolder())
	}
	return nil
}

// MostBad is the count of bad records past which the run cannot succeed. A share
// gives one for plain text, which has no more records than bytes.
func (p *Plan) MostBad() int64 {
	o := p.Options
	for i, files := range p.Inputs {
		if p.Job.Sources[i].Grain() > 1 || slices.ContainsFunc(files, func(f storage.File) bool { return isStream(f) || storage.Compressed(f.Path) }) {
			return o.MaxBad
		}
	}
	if o.MaxBadShare == 0 || p.Size() == 0 {
		return o.MaxBad
	}
	return min(o.MaxBad, int64(o.MaxBadShare*float64(p.Size()))+1)
}

// cut gives the splits of one source. Of a join only the largest source is sampled:
// samples of two would hardly meet.
func (p *Plan) cut(source int, size int64) []storage.Split {
	files, splitting := p.Inputs[source], p.Job.Sources[source].Splitting
	total, share := sizeOf(files), p.Options.Sample
	isLargest := source == slices.IndexFunc(p.Inputs, func(f []storage.File) bool {
		return !slices.ContainsFunc(p.Inputs, func(other []storage.File) bool { return sizeOf(other) > sizeOf(f) })
	})
	places, trialPlaces := int64(samplePlaces), int64(samplePlaces/2)
	// To find a row of CSV may take a long look back, so a large file is entered less often.
	if splitting == mapreduce.ByOffset && p.Job.Sources[source].Grain() == 1 &&
		slices.ContainsFunc(files, func(f storage.File) bool { return f.Size > perSeek/4 && !storage.Compressed(f.Path) }) {
		places, trialPlaces = min(max(total/perSeek, 4), places), 2
	}
	switch {
	case p.Job.Trial > 0:
		splits := spread(storage.Plan(files, splitting, max(total/trialPlaces, minWindow)), int(trialPlaces))
		for i := range splits {
			splits[i].Sample.Most = p.Job.Trial/int64(len(splits)) + 1
		}
		return splits
	case share == 0 || !isLargest:
		return storage.Plan(files, splitting, size)
	}
	// Some splits are chosen, and then some of their records, so that each record has
	// the same chance. An engine's own size of a split has no say.
	all := storage.Plan(files, splitting, min(max(int64(share*float64(total))/places, minWindow, 4*p.Job.Sources[source].Grain()), maxWindow))
	splits := spread(all, max(int(math.Ceil(share*float64(len(all)))), int(places)))
	for i := range splits {
		splits[i].Sample.Share = share * float64(len(all)) / float64(len(splits))
	}
	return splits
}

// spread takes n splits, one at random from each nth of all.
func spread(all []storage.Split, n int) (some []storage.Split) {
	if len(all) <= n {
		return all
	}
	seed := fnv.New64a()
	_, _ = io.WriteString(seed, all[0].Name)
	random := rand.New(rand.NewPCG(seed.Sum64(), uint64(len(all))))
	for i := range int64(n) {
		from, to := i*int64(len(all))/int64(n), (i+1)*int64(len(all))/int64(n)
		some = append(some, all[from+random.Int64N(to-from)])
	}
	return some
}

func sizeOf(files []storage.File) (total int64) {
	for _, f := range files {
		total += max(f.Size, 0)
	}
	return total
}
