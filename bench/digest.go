//go:build linux

package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
)

// comparison says when two results are the same.
type comparison struct {
	// ordered says how many leading fields must also come in the same order; -1 is all.
	ordered int
	// numbers says how many trailing fields are compared by value, to nine digits. Engines
	// differ on the sum of no values, so in such a result a null, a NaN and 0 are alike.
	numbers int
	// rounding is how much more each number may differ, since one side rounds it.
	rounding float64
}

// digest sums up the lines of a result, each with its folder, however they are divided
// between files. Numbers are added up in buckets, chosen by the rest of their line and
// their column, of which there are enough that one wrong number shows in its bucket.
type digest struct {
	comparison
	lines, content, order uint64
	buckets               []bucket
}

type bucket struct{ sum, tolerance float64 }

const bucketCount = 1 << 16

var (
	seed = maphash.MakeSeed()
	tab  = []byte{'\t'}
)

func (c comparison) newDigest() *digest {
	return &digest{comparison: c, buckets: make([]bucket, bucketCount)}
}

// block is whole lines of a file, and the hash of its folder.
type block struct {
	text   []byte
	folder uint64
}

func (c comparison) digestOf(root string) (*digest, error) {
	parts := make([]*digest, runtime.NumCPU())
	if c.ordered != 0 {
		parts = parts[:1]
	}
	blocks := make(chan block, len(parts))
	var workers sync.WaitGroup
	for i := range parts {
		parts[i] = c.newDigest()
		workers.Go(func() {
			for b := range blocks {
				for line := range bytes.Lines(b.text) {
					parts[i].add(bytes.TrimSuffix(line, []byte{'\n'}), b.folder)
				}
			}
		})
	}
	reader := bufio.NewReader(nil)
	err := eachFile(root, func(path string, _ int64) error {
		folder, _ := filepath.Split(strings.TrimPrefix(strings.TrimPrefix(path, root), "/"))
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		for reader.Reset(file); err == nil; {
			text := make([]byte, 64<<10, 65<<10)
			n, readErr := io.ReadFull(reader, text)
			rest, restErr := reader.ReadBytes('\n')
			blocks <- block{append(text[:n], rest...), maphash.String(seed, folder) | 1}
			if err = restErr; readErr != nil && !errors.Is(readErr, io.ErrUnexpectedEOF) {
				err = readErr
			}
		}
		if errors.Is(err, io.EOF) {
			err = nil
		}
		return errors.Join(err, file.Close())
	})
	close(blocks)
	workers.Wait()
	for _, part := range parts[1:] {
		parts[0].merge(part)
	}
	return parts[0], err
}

// eachFile visits the files of a result or an input, in order, but not the hidden ones.
func eachFile(root string, visit func(path string, size int64) error) error {
	return filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		if err != nil || info.IsDir() || strings.ContainsAny(info.Name()[:1], "._") {
			return err
		}
		return visit(path, info.Size())
	})
}

func (d *digest) add(line []byte, folder uint64) {
	end := len(line)
	for range d.numbers {
		end = max(bytes.LastIndexByte(line[:end], '\t'), 0)
	}
	exact := line[:end]
	if d.numbers > 0 {
		exact = withoutZeros(exact)
	}
	hash := folder * maphash.Bytes(seed, exact)
	d.lines, d.content = d.lines+1, d.content+hash
	if d.numbers > 0 {
		d.addNumbers(bytes.TrimPrefix(line[end:], tab), hash)
	}
	if d.ordered != 0 {
		for rest, n := exact, d.ordered; len(rest) > 0 && n != 0; n-- {
			var field []byte
			field, rest, _ = bytes.Cut(rest, tab)
			d.order = 31*d.order + maphash.Bytes(seed, field)
		}
	}
}

func (d *digest) addNumbers(fields []byte, hash uint64) {
	for range d.numbers {
		var field []byte
		field, fields, _ = bytes.Cut(fields, tab)
		v, err := strconv.ParseFloat(string(field), 64)
		if err != nil && len(field) > 0 && string(field) != "-nan" || math.IsInf(v, 0) {
			d.content += maphash.Bytes(seed, field)
			continue
		} else if math.IsNaN(v) {
			v = 0
		}
		// The weight keeps the errors of two lines in one bucket from cancelling.
		hash = hash*0x9e3779b97f4a7c15 + 1
		b, weight := &d.buckets[hash>>48], 1+float64(uint16(hash>>32))/(1<<16)
		b.sum += weight * v
		b.tolerance += weight * (1e-9*math.Abs(v) + 1e-12 + d.rounding)
	}
}

// withoutZeros empties the fields that are 0.
func withoutZeros(line []byte) []byte {
	if !bytes.HasPrefix(line, []byte("0")) && !bytes.Contains(line, []byte("\t0")) {
		return line
	}
	fields := bytes.Split(line, tab)
	for i, field := range fields {
		if string(field) == "0" {
			fields[i] = nil
		}
	}
	return bytes.Join(fields, tab)
}

func (d *digest) merge(other *digest) {
	d.lines, d.content = d.lines+other.lines, d.content+other.content
	for i, b := range other.buckets {
		d.buckets[i].sum += b.sum
		d.buckets[i].tolerance += b.tolerance
	}
}

// differsFrom says how d is not the result want, if it is not. An empty result is never right.
func (d *digest) differsFrom(want *digest) error {
	switch {
	case d.lines != want.lines || d.lines == 0:
		return fmt.Errorf("the result has %d lines, and the first contender's has %d", d.lines, want.lines)
	case d.content != want.content:
		return errors.New("the result has other lines than the first contender's")
	case d.order != want.order:
		return errors.New("the result has another order than the first contender's")
	}
	for i, b := range want.buckets {
		if math.Abs(d.buckets[i].sum-b.sum) > b.tolerance {
			return errors.New("the result has other numbers than the first contender's")
		}
	}
	return nil
}
