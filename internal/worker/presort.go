package worker

import (
	"bufio"
	"bytes"
	"cmp"
	"io"

	"github.com/sluice/sluice/internal/shuffle/run"
)

// presorter passes whole lines on in sorted stretches of up to limit bytes. Hadoop
// sorts them again, but several times as fast as it would lines in no order.
type presorter struct {
	out    io.Writer
	limit  int
	sorter run.Sorter
}

func (p *presorter) Write(lines []byte) (int, error) {
	for line := range bytes.Lines(lines) {
		p.sorter.Add(line, nil)
	}
	if p.sorter.Size() < p.limit {
		return len(lines), nil
	}
	return len(lines), p.flush()
}

func (p *presorter) flush() error {
	defer p.sorter.Free()
	out := bufio.NewWriterSize(p.out, 256<<10)
	p.sorter.Sort(nil)
	return cmp.Or(p.sorter.Each(func(_ int, line, _ []byte) error {
		_, err := out.Write(line)
		return err
	}), out.Flush())
}
