package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/mrtest"
)

// sizes runs test on random data of each size. Each test works out what it
// wants with plain maps and loops.
func sizes(t *testing.T, test func(t *testing.T, n int, r *rand.Rand)) {
	for _, n := range []int{1, 7, 150} {
		t.Run(fmt.Sprint(n, " records"), func(t *testing.T) { test(t, n, rand.New(rand.NewPCG(uint64(n), 1))) })
	}
}

func prose(n int, r *rand.Rand) (lines []string) {
	for range n {
		lines = append(lines, fmt.Sprintf("w%d\tw%d x%d", r.IntN(20), r.IntN(5), r.IntN(9)))
	}
	return lines
}

func tally(lines []string) map[string]int {
	counts := map[string]int{}
	for _, word := range strings.Fields(strings.Join(lines, " ")) {
		counts[word]++
	}
	return counts
}

func byCount(counts map[string]int) []string {
	return slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
}

func asMap[K comparable, V any](pairs []mapreduce.Pair[K, V]) map[K]V {
	m := map[K]V{}
	for _, p := range pairs {
		m[p.Key] = p.Value
	}
	return m
}

func webLog(n int, r *rand.Rand) (hits []Hit, text string) {
	for range n {
		h := Hit{
			fmt.Sprint("host", r.IntN(6)), time.Date(2027, 1, 1, 0, 10*r.IntN(400), 0, 0, time.UTC),
			fmt.Sprint("/page", r.IntN(9)), []string{"200", "404"}[r.IntN(2)],
		}
		local := h.Time.In(time.FixedZone("", 3600*r.IntN(9))).Format("02/Jan/2006:15:04:05 -0700")
		hits, text = append(hits, h), text+fmt.Sprintf("%s - - [%s] \"GET %s HTTP/1.1\" %s 512\n", h.Host, local, h.Page, h.Status)
	}
	return hits, text
}

func TestMostUsed(t *testing.T) {
	sizes(t, func(t *testing.T, n int, r *rand.Rand) {
		lines := prose(n, r)
		got, _ := mrtest.Run(t, mostUsed, lines)
		counts := tally(lines)
		assert.Equal(t, map[string]int{byCount(counts)[0]: counts[byCount(counts)[0]]}, asMap(got))
	})
}

func TestGrep(t *testing.T) {
	sizes(t, func(t *testing.T, n int, r *rand.Rand) {
		lines := prose(n, r)
		got, _ := mrtest.Flow(t, grep(), mrtest.InputText("text", strings.Join(lines, "\n")), mrtest.Param("pattern", `w\d+`))
		var want []mapreduce.Pair[int, string]
		counts := tally(lines)
		for _, word := range byCount(counts) {
			if word[0] == 'w' {
				want = append(want, mapreduce.Pair[int, string]{Key: counts[word], Value: word})
			}
		}
		assert.Equal(t, want, got)
	})
}

func TestTopTen(t *testing.T) {
	sizes(t, func(t *testing.T, n int, r *rand.Rand) {
		var entries []Entry
		for i := range n {
			entries = append(entries, Entry{float64(r.IntN(40) - 20), fmt.Sprint(i)})
		}
		got, _ := mrtest.Run(t, topTen, entries)
		slices.SortFunc(entries, func(a, b Entry) int { return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.Name, b.Name)) })
		require.Len(t, got, min(n, 10))
		for i, p := range got {
			assert.Equal(t, entries[i], p.Key)
		}
	})
}

func TestDistinct(t *testing.T) {
	sizes(t, func(t *testing.T, n int, r *rand.Rand) {
		hits, text := webLog(n, r)
		got, _ := mrtest.RunText(t, distinct, text)
		want, seen := map[string]int{}, map[string]bool{}
		for _, h := range hits {
			if !seen[h.Page+h.Host] {
				want[h.Page]++
			}
			seen[h.Page+h.Host] = true
		}
		assert.Equal(t, want, asMap(got))
	})
}

func TestIndex(t *testing.T) {
	sizes(t, func(t *testing.T, n int, r *rand.Rand) {
		want := map[string][]string{}
		var files []mrtest.Option
		for _, name := range []string{"a.txt", "b/c.txt", "d.txt"} {
			lines := prose(n, r)
			files = append(files, mrtest.Input(name, lines...))
			for word := range tally(lines) {
				want[word] = append(want[word], name)
			}
		}
		got, _ := mrtest.Run(t, index, nil, files...)
		assert.Equal(t, want, asMap(got))
	})
}

func TestSessions(t *testing.T) {
	sizes(t, func(t *testing.T, n int, r *rand.Rand) {
		hits, text := webLog(n, r)
		got, counters := mrtest.RunText(t, sessions, text, mrtest.Param("pause", 2*time.Hour))
		slices.SortFunc(hits, func(a, b Hit) int { return cmp.Or(cmp.Compare(a.Host, b.Host), a.Time.Compare(b.Time)) })
		var want []mapreduce.Pair[string, Session]
		statuses, first := mrtest.Counters{}, 0
		for i, h := range hits {
			statuses["status "+h.Status]++
			if i == n-1 || hits[i+1].Host != h.Host || hits[i+1].Time.Sub(h.Time) > 2*time.Hour {
				want = append(want, mapreduce.Pair[string, Session]{Key: h.Host, Value: Session{hits[first].Time, h.Time, i + 1 - first}})
				first = i + 1
			}
		}
		assert.Equal(t, want, got)
		assert.Equal(t, statuses, counters)
	})
}

func TestJoins(t *testing.T) {
	const shops = "town,id\nLeeds,1\nGhent,2\nPorto,3\n"
	sizes(t, func(t *testing.T, n int, r *rand.Rand) {
		var sales []Sale
		var want []mapreduce.Pair[string, Sale]
		for range n {
			s := Sale{r.IntN(5), float64(r.IntN(100))}
			if sales = append(sales, s); s.Shop >= 1 && s.Shop <= 3 {
				want = append(want, mapreduce.Pair[string, Sale]{Key: []string{"Leeds", "Ghent", "Porto"}[s.Shop-1], Value: s})
			}
		}
		got, counters := mrtest.Run(t, mapJoin, sales, mrtest.File("shops", shops))
		assert.Equal(t, want, got)
		assert.EqualValues(t, n-len(want), counters["Unmatched"])
		got, _ = mrtest.Run(t, reduceJoin, nil, mrtest.Input("sales", sales...), mrtest.InputText("shops", shops))
		assert.ElementsMatch(t, want, got)
	})
}

func TestTotalSort(t *testing.T) {
	sizes(t, func(t *testing.T, n int, r *rand.Rand) {
		lines := slices.Repeat(prose(n, r), 2)
		got, _ := mrtest.Run(t, totalSort, lines)
		require.Len(t, got, 2*n)
		for i, line := range slices.Sorted(slices.Values(lines)) {
			assert.Equal(t, line, got[i].Key)
		}
	})
}

func TestByDate(t *testing.T) {
	sizes(t, func(t *testing.T, n int, r *rand.Rand) {
		hits, text := webLog(n, r)
		slices.SortFunc(hits, func(a, b Hit) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
		want := map[string][]mapreduce.Pair[mapreduce.None, Hit]{}
		for _, h := range hits {
			folder := fmt.Sprintf("dt=2027-01-%02d", h.Time.Day())
			want[folder] = append(want[folder], mapreduce.Pair[mapreduce.None, Hit]{Value: h})
		}
		mrtest.Table(t, byDate, []mrtest.Case[Hit, mapreduce.None, Hit]{
			{Name: "a log", Text: text, Folders: want},
			{Name: "a torn line", Text: text + "host1 - - [01/Jan", Err: fmt.Sprintf("line %d: not in the Common Log Format", n+1)},
		})
	})
}

func TestPageRank(t *testing.T) {
	sizes(t, func(t *testing.T, n int, r *rand.Rand) {
		out, text := make([][]int, n), ""
		for from := range out {
			out[from] = r.Perm(n)[:min(n, r.IntN(4))]
			text += fmt.Sprintln(from, strings.Trim(fmt.Sprint(out[from]), "[]"))
			if len(out[from]) == 0 {
				out[from] = []int{from}
			}
		}
		want := slices.Repeat([]float64{1}, n)
		for range 300 {
			next := slices.Repeat([]float64{0.15}, n)
			for from, targets := range out {
				for _, to := range targets {
					next[to] += 0.85 * want[from] / float64(len(targets))
				}
			}
			want = next
		}
		got, counters := mrtest.Flow(t, pageRank(), mrtest.InputText("links", text))
		require.Len(t, got, n)
		for page, rank := range want {
			assert.InDelta(t, rank, asMap(got)[fmt.Sprint(page)].Rank, 1e-4)
		}
		assert.Equal(t, mrtest.Counters{"Moved": 0}, counters["ranks"])
		mrtest.Run(t, links, strings.Split(text, "\n"))
		mrtest.Run(t, ranks, got)
	})
}

type fakeLocator struct{ calls int }

func (f *fakeLocator) Country(_ context.Context, host string) (string, error) {
	f.calls++
	return "land of " + host, nil
}

func TestLookup(t *testing.T) {
	sizes(t, func(t *testing.T, n int, r *rand.Rand) {
		hits, _ := webLog(n, r)
		want := map[string]Origin{}
		for _, h := range hits {
			want[h.Host] = Origin{"land of " + h.Host, want[h.Host].Hits + 1}
		}
		fake := &fakeLocator{}
		got, _ := mrtest.Run(t, lookup, hits, mrtest.Bind[Locator](fake), mrtest.Once())
		assert.Equal(t, want, asMap(got))
		assert.Equal(t, len(want), fake.calls)
	})
}

func TestLookupOverHTTP(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer open-sesame" {
			w.WriteHeader(http.StatusForbidden)
		}
		fmt.Fprintln(w, strings.ToUpper(r.URL.Path[1:]))
	}))
	defer server.Close()
	hits := []Hit{{Host: "nz"}}
	mrtest.Table(t, lookup, []mrtest.Case[Hit, string, Origin]{
		{Name: "allowed", Input: hits, Want: []mapreduce.Pair[string, Origin]{{Key: "nz", Value: Origin{"NZ", 1}}}},
		{Name: "refused", Input: hits, With: []mrtest.Option{mrtest.Param("token", "guess")}, Err: "403 Forbidden"},
	}, mrtest.Param("service", server.URL+"/"), mrtest.Param("token", "open-sesame"))
}

func TestEnrichOverHTTP(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		hosts, _ := io.ReadAll(r.Body)
		fmt.Fprintln(w, strings.ToUpper(strings.ReplaceAll(string(hosts), "nowhere", "")))
	}))
	defer server.Close()
	hits := []Hit{{Host: "nz"}, {Host: "nowhere"}, {Host: "pt"}}
	mrtest.Table(t, enrich, []mrtest.Case[Hit, string, Hit]{
		{Name: "an unknown host", Input: hits, Err: "record 2: unknown host"},
		{
			Name: "is set aside alone", Input: hits, With: []mrtest.Option{mrtest.MaxBad(1)},
			Want: []mapreduce.Pair[string, Hit]{{Key: "NZ", Value: hits[0]}, {Key: "PT", Value: hits[2]}},
		},
	}, mrtest.Param("service", server.URL), mrtest.Param("token", "open-sesame"))
}

func TestRecipesFitOnAPageAndUsePublicPackages(t *testing.T) {
	entries, err := os.ReadDir(".")
	require.NoError(t, err)
	for _, e := range entries {
		if !strings.HasSuffix(e.Name(), "_test.go") {
			text, err := os.ReadFile(e.Name())
			require.NoError(t, err)
			assert.LessOrEqual(t, strings.Count(string(text), "\n"), 60, e.Name())
			assert.NotContains(t, string(text), "/internal/", e.Name())
		}
	}
}
