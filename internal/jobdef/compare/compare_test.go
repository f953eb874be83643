package compare

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestRounded(t *testing.T) {
	type quote struct {
		price, at float64
		version   string
	}
	type stamped struct{ at time.Time }
	of := func(values ...any) *Terms { return &Terms{Values: values} }
	millis := of(quote{9.5, 1.7e12, "3.10"}, quote{9.75, 1.7e12 + 5000, "3.11"})
	tests := []struct {
		name  string
		a, b  any
		terms *Terms
		same  bool
	}{
		{"the last bits of a sum", 0.6, 0.6000000000000001, nil, true},
		{"tiny values", 1e-20, 2e-20, nil, false},
		{"NaN", math.NaN(), math.NaN(), nil, true},
		{"terms that cancel", 0.0, 5e-17, of(0.1, 0.2, -0.3), true},
		{"prices beside times", 9.5, 9.75, millis, false},
		{"taxed prices beside times", 11.4, 11.7, millis, false},
		{"prices beside a huge field", 1.0, 2.0, of(quote{1, 1e18, ""}, quote{2, 1, ""}), false},
		{"a spread of times", 2500.0, 2500.0002, millis, true},
		{"versions of equal value", "3.1", "3.10", of(1.0), false},
		{"versions that were sent", "3.10", "3.11", millis, false},
		{"versions in text", "v3.10", "v3.11", of(1.0), false},
		{"a printed mean", "3.12", "3.13", of(3.0, 3.25), true},
		{"a printed zero", "-0.00", "0.00", of(0.1, -0.1), true},
		{"identifiers", "1000000000001", "1000000000002", of(1.0), false},
		{"a mean in JSON", `{"n":3,"mean":0.2}`, `{"n":3,"mean":0.20000000000000004}`, nil, true},
		{"a count in JSON", `{"n":3,"mean":0.2}`, `{"n":4,"mean":0.20000000000000004}`, nil, false},
		{"one instant in two zones", stamped{time.Unix(1, 0).UTC()}, stamped{time.Unix(1, 0).In(time.FixedZone("", 60))}, nil, true},
		{"nil and empty", []int(nil), []int{}, nil, true},
		{"a longer list", []int{1}, []int{1, 2}, nil, false},
		{"maps", map[string]any{"a": 0.6}, map[string]any{"a": 0.6000000000000001}, nil, true},
		{"other keys", map[string]int{"a": 1}, map[string]int{"b": 1}, nil, false},
	}
	for _, tt := range tests {
		assert.Equal(t, tt.same, Rounded(tt.a, tt.b, tt.terms), tt.name)
		assert.Equal(t, tt.same, Rounded(tt.b, tt.a, tt.terms), tt.name)
	}
}

func TestUnmatchedCountsCopiesAndIgnoresOrder(t *testing.T) {
	missing, extra := Unmatched(Lines([]string{"a", "a", "b\t0.6", "c"}), Lines([]string{"d", "c", "b\t0.6000000000000001", "a"}), nil)
	assert.Equal(t, Lines([]string{"a"}), missing)
	assert.Equal(t, Lines([]string{"d"}), extra)
}
