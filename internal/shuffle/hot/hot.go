// Package hot estimates which keys are emitted most, from a sample of bounded size.
package hot

import (
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	spec "github.com/sluice/sluice/internal/spec"
)

const (
	maxSample = 2048
	maxKey    = 200 // bytes
	// Of thousands of equally light keys, some are drawn five or six times.
	minDraws = 10
)

// Sampler takes every key with the same chance, which halves whenever the sample is
// full. The zero value is ready for one goroutine.
type Sampler struct {
	seen, next int64 // next is the number of the next key to take
	halvings   int
	keys       []string
	text       strings.Builder // holds the keys, so that each costs no allocation
	random     rand.PCG
}

// Add counts a batch of n keys, and asks for a few of them, in rising order.
func (s *Sampler) Add(n int, key func(i int) []byte) {
	for s.seen += int64(n); s.next < s.seen; {
		s.take(key(n - int(s.seen-s.next)))
	}
}

func (s *Sampler) take(key []byte) {
	if len(key) > maxKey {
		key = fmt.Appendf(nil, "%q... (%d bytes, CRC %08x)", key[:maxKey], len(key), crc32.ChecksumIEEE(key))
	}
	if s.keys = append(s.keys, s.hold(key)); len(s.keys) == maxSample {
		s.keys = slices.DeleteFunc(s.keys, func(string) bool { return s.random.Uint64()&1 == 0 })
		s.halvings++
		s.text.Reset()
		for i, key := range s.keys {
			s.keys[i] = s.hold([]byte(key))
		}
	}
	// Random gaps cannot fall into step with a pattern in the keys.
	if s.next++; s.halvings > 0 {
		s.next += int64(rand.New(&s.random).ExpFloat64() / -math.Log1p(-math.Ldexp(1, -s.halvings)))
	}
}

func (s *Sampler) hold(key []byte) string {
	s.text.Grow(len(key)) // it doubles, where Write would not
	s.text.Write(key)
	return s.text.String()[s.text.Len()-len(key):]
}

// Stats gives the heaviest keys, each as show spells it unless it is long.
func (s *Sampler) Stats(show func(key string) string) spec.Stats {
	all := spec.Stats{Emits: s.seen}
	for _, key := range s.keys {
		all.Keys = append(all.Keys, spec.KeyStats{Key: key, Emits: 1})
	}
	// A key that is heavy in the whole run may rank lower here.
	top := spec.SumStats(4*spec.HeaviestKeys, all)
	if s.halvings > 0 { // to be drawn a few times may be chance
		top.Keys = slices.DeleteFunc(top.Keys, func(k spec.KeyStats) bool { return k.Emits < minDraws })
	}
	for i, k := range top.Keys {
		if top.Keys[i].Emits = k.Emits * s.seen / int64(len(s.keys)); len(k.Key) <= maxKey {
			top.Keys[i].Key = show(k.Key)
		}
	}
	return top
}
