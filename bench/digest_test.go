//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestResultsAreTheSameOnlyWithinTheirTolerance(t *testing.T) {
	var many strings.Builder
	for i := range 200_000 {
		fmt.Fprintf(&many, "key%d\t%d.5\n", i, i%100)
	}
	for _, c := range []struct {
		name, want, got string
		how             comparison
		same            bool
	}{
		{"another order", "a\t1\nb\t2\n", "b\t2\na\t1", comparison{}, true},
		{"another order, where it counts", "a\t1\nb\t2\n", "b\t2\na\t1\n", comparison{ordered: -1}, false},
		{"another order among ties", "a\t1\na\t2\n", "a\t2\na\t1\n", comparison{ordered: 1}, true},
		{"a missing line", "a\t1\nb\t2\n", "a\t1\n", comparison{}, false},
		{"no lines", "", "", comparison{}, false},
		{"another spelling", "a\t4\t0.3\n", "a\t4.0\t0.30000000000000004\n", comparison{numbers: 2}, true},
		{"another spelling, where it counts", "a\t4\t1\n", "a\t4.0\t1\n", comparison{numbers: 1}, false},
		{"columns swapped", "a\t1\t2\n", "a\t2\t1\n", comparison{numbers: 2}, false},
		{"numbers swapped between keys", "a\t1\nb\t2\n", "a\t2\nb\t1\n", comparison{numbers: 1}, false},
		{"text for a number", "a\t0\n", "a\tx\n", comparison{numbers: 1}, false},
		{"nulls", "0\t7\t0\tNaN\n", "\t7\t\t\n", comparison{numbers: 2}, true},
		{"rounded", "a\t3.5313\n", "a\t3.53126\n", comparison{numbers: 1, rounding: 5e-5}, true},
		{"wrongly rounded", "a\t3.5312\n", "a\t3.53126\n", comparison{numbers: 1, rounding: 5e-5}, false},
		{"many lines", many.String() + "a\t1\n", "a\t1\n" + many.String(), comparison{numbers: 1}, true},
		{"one small error among many lines", many.String() + "a\t1\n", many.String() + "a\t1.0001\n", comparison{numbers: 1}, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			of := func(text string) *digest {
				path := filepath.Join(t.TempDir(), "part")
				check(os.WriteFile(path, []byte(text), 0o666))
				return must(c.how.digestOf(path))
			}
			if err := of(c.got).differsFrom(of(c.want)); (err == nil) != c.same {
				t.Errorf("the same: want %v, got the error %v", c.same, err)
			}
		})
	}
}
