package streaming

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"

	"golang.org/x/term"
)

const eraseBelow = "\x1b[J"

// console draws bars below the cursor, past a blank line. Were the cursor left
// below them, each redraw would erase what user code had printed since the last.
type console struct {
	out               io.Writer
	text, bars, drawn bytes.Buffer
}

func (c *console) Write(p []byte) (int, error)         { return c.text.Write(p) }
func (c *console) ReadFrom(r io.Reader) (int64, error) { return c.bars.ReadFrom(r) }
func (*console) IsTerminal() bool                      { return true }

// GetTermSize leaves out the rows that bars cannot have, the blank and the last.
func (*console) GetTermSize() (width, height int, err error) {
	width, height, err = term.GetSize(int(os.Stderr.Fd()))
	return cmp.Or(width, 80), cmp.Or(height, 24) - 2, err
}

func (c *console) Flush(rows int) error {
	_, err := fmt.Fprintf(c.out, "%s%s\n%s\x1b[%dA", eraseBelow, &c.text, &c.bars, rows+1)
	c.text.Reset()
	c.drawn, c.bars = c.bars, bytes.Buffer{}
	return err
}

// leave draws the last bars as ordinary lines.
func (c *console) leave() { fmt.Fprintf(c.out, "%s%s%s", eraseBelow, &c.text, &c.drawn) }
