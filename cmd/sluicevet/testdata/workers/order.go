package workers

import (
	"cmp"
	"fmt"
	"iter"
	"log/slog"
	"maps"
	"slices"
	"sort"
	"strings"
)

type entry struct {
	word string
	n    int
}

type Unordered struct{ counts map[string]int }

func (u *Unordered) Reduce(key string, _ iter.Seq[int], emit emit) error {
	var words []string
	for w := range u.counts { // want: sort it
		words = append(words, w)
	}
	emit(strings.Join(words, ","), 1)

	best, most := "", 0
	for w, n := range u.counts { // want: break ties by the key
		if n > most {
			best, most = w, n
		}
	}
	emit(best, most)

	var text strings.Builder
	for w := range u.counts { // want: builds text
		fmt.Fprintf(&text, "%s ", w)
	}
	emit(text.String(), 1)

	for w := range u.counts { // want: whichever entries come first
		emit(w, 1)
		break
	}

	id := 0
	for w := range maps.Keys(u.counts) { // want: numbers the entries
		id++
		emit(w, id)
	}

	var entries []entry
	for w, n := range u.counts { // want: leaves equal entries
		entries = append(entries, entry{w, n})
	}
	sort.Slice(entries, func(i, j int) bool { return entries[i].n > entries[j].n })
	emit(entries[0].word, 1)

	emit(slices.Collect(maps.Keys(u.counts))[0], 1) // want: sort it
	return nil
}

type Ordered struct{ counts map[string]int }

func (o *Ordered) words() (words []string) {
	for w := range o.counts {
		words = append(words, w)
	}
	return words
}

func (o *Ordered) Reduce(key string, _ iter.Seq[int], emit emit) error {
	sum, most, best, last, found := 0, 0, "", "", false
	for w, n := range o.counts {
		emit(w, n)
		if sum += n; n > most || n == most && w < best {
			best, most = w, n
		}
	}
	for w := range o.counts {
		if w > last {
			last = w
		}
	}
	for w, n := range o.counts {
		if n > most {
			most = o.counts[w]
		}
		if w == key {
			found = true
			break
		}
	}
	for w := range o.counts {
		delete(o.counts, w)
		break
	}
	words := o.words()
	slices.Sort(words)
	var entries, byWord []entry
	for w, n := range o.counts {
		entries, byWord = append(entries, entry{w, n}), append(byWord, entry{w, n})
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Or(b.n-a.n, cmp.Compare(a.word, b.word)) })
	slices.SortFunc(byWord, func(a, b entry) int { return cmp.Compare(a.word, b.word) })
	slog.Info("keys", "all", fmt.Sprint(o.words()), "found", found)
	emit(strings.Join(words, "")+entries[0].word+byWord[0].word+best+last+slices.Sorted(maps.Keys(o.counts))[0], sum+len(o.words()))
	return nil
}
