//go:build !purego

package utf

import (
	"unicode/utf8"

	"golang.org/x/sys/cpu"
)

func validLong(s string) bool {
	if !cpu.X86.HasAVX2 {
		return utf8.ValidString(s)
	}
	n := len(s)
	whole := s[n-1] < 0xc0 && s[n-2] < 0xe0 && s[n-3] < 0xf0 // the last character is not cut off
	return whole && validAVX2(s, &constants)
}

// vectors holds what the assembly needs. The method is Keiser and Lemire's: each rule about
// two adjacent bytes has a bit, and is broken if the tables of three of their nibbles all have it.
type vectors struct {
	firstHigh, firstLow, secondHigh [32]byte
	nibble, third, fourth, top      [32]byte
}

var constants = func() (v vectors) {
	type span struct{ from, to int }
	every, continuation := span{0, 0xf}, span{8, 0xb}
	rules := []struct {
		bit                             byte
		firstHigh, firstLow, secondHigh span
	}{
		{0x01, span{0xc, 0xf}, every, span{0, 7}}, // a lead with no continuation
		{0x01, span{0xc, 0xf}, every, span{0xc, 0xf}},
		{0x02, span{0, 7}, every, continuation},                // a continuation with no lead
		{0x04, span{0xc, 0xc}, span{0, 1}, continuation},       // needlessly two bytes
		{0x08, span{0xe, 0xe}, span{0, 0}, span{8, 9}},         // needlessly three
		{0x10, span{0xe, 0xe}, span{0xd, 0xd}, span{0xa, 0xb}}, // a surrogate
		{0x20, span{0xf, 0xf}, span{4, 0xf}, span{9, 0xb}},     // past U+10FFFF
		{0x40, span{0xf, 0xf}, span{5, 0xf}, span{8, 8}},       // the same
		{0x40, span{0xf, 0xf}, span{0, 0}, span{8, 8}},         // needlessly four
		{0x80, continuation, every, continuation},              // right only as a third or fourth byte
	}
	set := func(table *[32]byte, s span, bit byte) {
		for i := s.from; i <= s.to; i++ {
			table[i] |= bit
			table[i+16] |= bit
		}
	}
	for _, r := range rules {
		set(&v.firstHigh, r.firstHigh, r.bit)
		set(&v.firstLow, r.firstLow, r.bit)
		set(&v.secondHigh, r.secondHigh, r.bit)
	}
	set(&v.nibble, every, 0x0f)
	set(&v.third, every, 0xe0-0x80)
	set(&v.fourth, every, 0xf0-0x80)
	set(&v.top, every, 0x80)
	return v
}()

// validAVX2 takes at least minVector bytes, and lets the last character be cut off.
//
//go:noescape
func validAVX2(s string, v *vectors) bool
