package value

import "strings"

// Style settles the spellings that have two readings. What its zero value
// cannot settle is an error.
type Style struct {
	// Decimal is the decimal mark, '.' or ','. The other one groups thousands.
	Decimal byte
	// Likely, where Decimal is unknown, is a mark that is decimal in a float.
	Likely byte
	// Order is DayFirst or MonthFirst, where it is known.
	Order Clues
}

// Clues is what cells show about their [Style].
type Clues uint8

// The clues.
const (
	Point Clues = 1 << iota // 4.5 or 1,234,567
	Comma                   // 4,5 or 1.234.567
	DayFirst
	MonthFirst
	Unsure // 1,234 or 03/04/2020

	Marks  = Point | Comma
	Orders = DayFirst | MonthFirst
)

// Clues returns what text shows about the style of a column of this type.
func (t *Type) Clues(text string) Clues {
	switch {
	case t.IsNumber() || t.Kind == Decimal:
		var n numeral
		if n.split(strings.TrimSpace(text)) {
			return n.clues
		}
	case t.Kind == Time && t.Layout == "":
		var d date
		if d.read(strings.TrimSpace(text)) {
			return d.clues
		}
	}
	return 0
}
