// Package radix sorts integers and byte strings, most significant digit first.
package radix

import (
	"math/bits"
	"unsafe"
)

const (
	maxDigit = 11 // bits: the counts and the buckets' ends stay in the first-level cache
	small    = 24 // at most this many elements are sorted by insertion
)

// element is anything that starts with the word it is sorted by.
type element interface{ uint64 | Item }

func word[T element](e *T) uint64 { return *(*uint64)(unsafe.Pointer(e)) }

// Words sorts fewer than 2³² elements by their words, keeping the order of
// equal ones. spare must be at least as long as a.
func Words[T element](a, spare []T) {
	if len(a) <= small {
		insert(a, a)
		return
	}
	split(a, spare[:len(a)], true)
}

// split sorts src, with other as scratch. The result is left in src if stay is
// set, and otherwise in other.
func split[T element](src, other []T, stay bool) {
	least, most := word(&src[0]), word(&src[0])
	for i := range src {
		least, most = min(least, word(&src[i])), max(most, word(&src[i]))
	}
	if least == most {
		if !stay {
			copy(other, src)
		}
		return
	}
	if len(src) < 1<<8 {
		var ends [2 << 8]uint32
		distribute(src, other, stay, least, most, ends[:2<<bits.Len(uint(len(src)))])
		return
	}
	var ends [1 << maxDigit]uint32
	distribute(src, other, stay, least, most, ends[:1<<min(bits.Len(uint(len(src)))+1, maxDigit)])
}

// distribute does the work of split, on the highest digit of the words less the least.
func distribute[T element](src, other []T, stay bool, least, most uint64, ends []uint32) {
	shift := uint(max(bits.Len64(most-least)-bits.Len(uint(len(ends)-1)), 0)) & 63
	ends = ends[:(most-least)>>shift+1]
	for i := range src {
		ends[(word(&src[i])-least)>>shift]++
	}
	var sum, largest uint32
	for d, n := range ends {
		ends[d] = sum
		sum += n
		largest = max(largest, n)
	}
	for i := range src {
		end := &ends[(word(&src[i])-least)>>shift]
		other[*end] = src[i]
		*end++
	}
	dst := other
	if stay {
		dst = src
	}
	if shift == 0 {
		if stay {
			copy(src, other)
		}
		return
	}
	// A stretch of small buckets takes one pass of insertion, in which no
	// element leaves its bucket.
	var start, done uint32
	if largest > small {
		for _, end := range ends {
			if end-start > small {
				insert(dst[done:start], other[done:start])
				split(other[start:end], src[start:end], !stay)
				done = end
			}
			start = end
		}
	}
	insert(dst[done:], other[done:])
}

// insert sorts src into dst, which may be the same slice.
func insert[T element](dst, src []T) {
	dst = dst[:len(src)]
	for i := range src {
		e, w := src[i], word(&src[i])
		j := i
		for ; j > 0 && word(&dst[j-1]) > w; j-- {
			dst[j] = dst[j-1]
		}
		dst[j] = e
	}
}
