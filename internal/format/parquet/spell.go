package parquet

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go/format"

	"github.com/sluice/sluice/internal/format/parquet/column"
	"github.com/sluice/sluice/internal/value"
)

// entry is a value or a null, as it is in the file.
type entry struct {
	node *column.Node
	null bool
	word uint64
	text string
}

// spellRow shows the entries of a row, each after the name of its column.
func spellRow(entries []entry) string {
	var row strings.Builder
	for i, e := range entries {
		if i > 0 {
			row.WriteByte(' ')
		}
		row.WriteString(e.node.Path() + "=")
		switch {
		case e.null:
			row.WriteString("null")
		case e.node.IsBytes():
			row.WriteString(spellBytes(e.node, e.text))
		default:
			row.WriteString(spellWord(e.node, e.word))
		}
	}
	return row.String()
}

func spellWord(n *column.Node, w uint64) string {
	switch {
	case n.Type == format.Boolean:
		return strconv.FormatBool(w != 0)
	case n.Type == format.Float:
		return fmt.Sprint(math.Float32frombits(uint32(w)))
	case n.Type == format.Double:
		return fmt.Sprint(math.Float64frombits(w))
	case n.Logical == column.Unsigned:
		return strconv.FormatUint(w, 10)
	case n.Logical == column.Decimal:
		return value.SmallDecimal(int64(w), n.Scale).String()
	case n.Logical == column.Date:
		return value.TimeAt(int64(w), n.Unit).Format(time.DateOnly)
	case n.Logical == column.Timestamp && n.Unit > 0:
		return value.TimeAt(int64(w), n.Unit).Format(time.RFC3339Nano)
	case n.Logical == column.TimeOfDay || n.Logical == column.Duration:
		return (time.Duration(w) * n.Unit).String()
	}
	return strconv.FormatInt(int64(w), 10)
}

func spellBytes(n *column.Node, raw string) string {
	switch {
	case n.Type == format.Int96:
		return int96Time(raw).Format(time.RFC3339Nano)
	case n.Logical == column.UUID && n.Width == 16:
		return spellUUID(raw)
	case n.Logical == column.Float16 && n.Width == 2:
		return fmt.Sprint(float16(raw))
	case n.Logical == column.Decimal:
		if d, err := value.DecimalOfBytes(raw, n.Scale); err == nil {
			return d.String()
		}
	}
	return strconv.Quote(raw)
}

func spellUUID(raw string) string {
	return fmt.Sprintf("%x-%x-%x-%x-%x", raw[:4], raw[4:6], raw[6:8], raw[8:10], raw[10:])
}
