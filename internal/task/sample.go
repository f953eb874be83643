package task

import (
	"hash/fnv"
	"io"
	"math/rand/v2"

	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/spec/record"
)

// sampled leaves out the records, good or bad, that are not in the sample of s.
func sampled[T any](r spec.Reader[T], s spec.Split) spec.Reader[T] {
	source, ok := s.(interface{ Sample() spec.Sample })
	if !ok || source.Sample() == (spec.Sample{}) {
		return r
	}
	seed := fnv.New64a()
	_, _ = io.WriteString(seed, s.Name())
	start, _ := s.Bounds()
	return &sampleReader[T]{Reader: r, Sample: source.Sample(), random: rand.New(rand.NewPCG(seed.Sum64(), uint64(start)))}
}

type sampleReader[T any] struct {
	spec.Reader[T]
	spec.Sample
	random *rand.Rand
	read   int64
}

func (r *sampleReader[T]) Read(rec *T) error {
	for r.Most == 0 || r.read < r.Most {
		err := r.Reader.Read(rec)
		r.read++
		if err != nil && !record.IsBad(err) || (r.Share == 0 || r.random.Float64() < r.Share) && r.read%max(r.Hands, 1) == r.Hand {
			return err
		}
	}
	return io.EOF
}
