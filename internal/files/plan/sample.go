package plan

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/internal/spec/usage"
	"github.com/sluice/sluice/internal/task"
	"github.com/sluice/sluice/mapreduce"
)

const (
	windowSize   = 16 << 10
	keysPerPart  = 200      // with fewer, the sample is taken again from more input
	sampleMemory = 16 << 20 // past this, the sample is thinned
	firstKeySize = 1 << 10  // keys are cut to this, unless that makes some alike
)

// Route says which reducer gets which keys. Under TotalOrder it runs the mapper
// on a sample, which depends on the input alone, so that every engine agrees.
func (p *Plan) Route(ctx context.Context) (jobdef.Routing, error) {
	n := p.Options.Reducers
	if !p.Job.TotalOrder || n == 1 {
		return jobdef.Routing{Reducers: n}, nil
	}
	if slices.ContainsFunc(slices.Concat(p.Inputs...), isStream) {
		return jobdef.Routing{}, usage.Errorf("TotalOrder with several reducers reads its input twice, so that cannot be a pipe")
	}
	process, err := p.Lenient().Start(ctx)
	if err != nil {
		return jobdef.Routing{}, err
	}
	var s *sampler
	stride := p.Size() / int64(min(max(128, 32*n), 4096))
	for window, keySize, enough := int64(windowSize), firstKeySize, false; err == nil && !enough; {
		s = &sampler{random: rand.New(rand.NewPCG(1, 1)), keep: 1, keySize: keySize}
		switch err = p.sample(ctx, process, s, window, stride); {
		case s.cutTooShort():
			keySize *= 8
		case window < stride && len(s.keys) < keysPerPart*n && s.keep == 1:
			window *= 16
		default:
			enough = true
		}
	}
	if err := errors.Join(err, process.Close()); err != nil {
		return jobdef.Routing{}, fmt.Errorf("sampling for TotalOrder: %w", err)
	}
	return jobdef.Routing{Reducers: n, Bounds: bounds(s.keys, n, p.Job.Middle.Combines())}, nil
}

// sample maps one window of the input, at a random place, in every stride.
func (p *Plan) sample(ctx context.Context, process *jobdef.Process, s *sampler, window, stride int64) error {
	for _, split := range p.Splits(max(stride, window)) {
		s.share = 1
		if window < stride {
			s.narrow(&split, float64(window)/float64(stride), window, p.Job.Sources[split.From].Splitting)
		}
		if s.share == 0 {
			continue
		}
		in := p.Open(ctx, split)
		err := process.Map(task.MapTask{
			Source: split.From, Path: split.Path, In: in, Out: p.Job.Middle.Keys(p.Job, s.add),
			Keep: func(task.Bad) error { return nil },
		})
		if err := errors.Join(err, in.Close()); err != nil {
			return err
		}
	}
	return nil
}

type sampler struct {
	random  *rand.Rand
	share   float64 // of the current split's keys, how many to take
	keep    float64 // of those, how many there is room for
	keys    []weighed
	size    int
	keySize int // what keys are cut to
}

// cutTooShort reports whether keys that were cut can no longer be told apart.
func (s *sampler) cutTooShort() bool {
	seen := map[string]bool{}
	for _, k := range s.keys {
		if len(k.key) == s.keySize {
			if seen[string(k.key)] {
				return true
			}
			seen[string(k.key)] = true
		}
	}
	return false
}

// narrow arranges for each record of split to be taken with the same chance: by
// reading only a part of it, or, where it cannot be cut, by dropping keys.
func (s *sampler) narrow(split *Split, chance float64, window int64, splitting mapreduce.Splitting) {
	split.Narrowed = true
	size := split.Len()
	part := int64(chance * float64(size))
	switch cuts := storage.Plan([]storage.File{split.File}, splitting, max(split.Size/2, 1)); {
	case size <= window:
		if s.random.Float64() >= chance {
			s.share = 0
		}
	case len(cuts) > 1:
		split.Start += s.random.Int64N(size - part + 1)
		split.End = split.Start + max(part, 1)
	default:
		s.share = chance
	}
}

// weighed is a packed key, and the size of its records.
type weighed struct {
	key  []byte
	size int
}

func (s *sampler) add(key []byte, size int) {
	if s.random.Float64() >= s.share*s.keep {
		return
	}
	const overhead = 48
	key = bytes.Clone(key[:min(len(key), s.keySize)])
	s.keys, s.size = append(s.keys, weighed{key, size}), s.size+len(key)+overhead
	if s.size > sampleMemory {
		s.keep, s.size = s.keep/2, s.size/2
		s.keys = slices.DeleteFunc(s.keys, func(weighed) bool { return s.random.IntN(2) == 0 })
	}
}

// bounds cuts the keys into n ranges of about as many bytes. A combined key
// weighs the same however often it was emitted.
func bounds(sample []weighed, n int, combined bool) (bounds [][]byte) {
	slices.SortFunc(sample, func(a, b weighed) int { return cmp.Or(bytes.Compare(a.key, b.key), a.size-b.size) })
	var keys []weighed
	left := 0
	for _, k := range sample {
		if len(keys) == 0 || !bytes.Equal(keys[len(keys)-1].key, k.key) {
			keys = append(keys, k)
		} else if combined {
			continue
		} else {
			keys[len(keys)-1].size += k.size
		}
		left += k.size
	}
	// Each cut shares out what is left, so one heavy key empties no later part.
	part := 0
	for _, k := range keys {
		if parts := n - len(bounds); parts > 1 && part > 0 && part+k.size/2 > left/parts {
			bounds, left, part = append(bounds, k.key), left-part, 0
		}
		part += k.size
	}
	return bounds
}
