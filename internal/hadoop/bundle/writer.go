package bundle

import (
	"bufio"
	"bytes"
	"io"

	"github.com/sluice/sluice/internal/hadoop/partition"
	"github.com/sluice/sluice/internal/jobdef/wire"
	"github.com/sluice/sluice/internal/shuffle/run"
)

// Writer takes whole wire lines, and passes them on as bundles. It must be closed.
type Writer struct {
	Out      io.Writer
	Layout   wire.Layout
	Reducers int
	Tasks    int // of the job's map phase
	Memory   int // for a run

	sorter run.Sorter
	runs   int
}

func (w *Writer) Write(lines []byte) (int, error) {
	for line := range bytes.Lines(lines) {
		w.sorter.Add(line[:len(line)-1], nil)
	}
	if w.sorter.Size() < w.Memory {
		return len(lines), nil
	}
	return len(lines), w.flush()
}

// Close passes on the last run.
func (w *Writer) Close() error {
	defer w.sorter.Free()
	return w.flush()
}

func (w *Writer) flush() error {
	if w.sorter.Len() == 0 {
		return nil
	}
	defer w.sorter.Reset()
	w.sorter.Sort(partition.ByLine(w.Layout, w.Reducers))
	w.runs++
	out, limit := bufio.NewWriterSize(w.Out, 256<<10), size(w.Tasks, w.runs)
	var bundle, last []byte
	send := func() error {
		_, err := out.Write(append(bundle, '\n'))
		return err
	}
	reducer := -1
	err := w.sorter.Each(func(to int, line, _ []byte) (err error) {
		if n := shared(last, line); to == reducer && len(bundle)+2+len(line)-n <= limit {
			bundle, last = append(append(bundle, mark, noneShared+byte(n)), line[n:]...), line
			return nil
		}
		if reducer >= 0 {
			err = send()
		}
		if bundle, last, reducer = append(bundle[:0], line...), line, to; w.Layout.Sorted {
			bundle = append(bundle, '\t') // here Hadoop's key ends
		}
		return err
	})
	if err == nil {
		err = send()
	}
	if err != nil {
		return err
	}
	return out.Flush()
}

func shared(a, b []byte) (n int) {
	for most := min(len(a), len(b), mostShared); n < most && a[n] == b[n]; {
		n++
	}
	return n
}
