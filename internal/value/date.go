package value

import (
	"errors"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/value/digits"
)

var (
	errDate      = errors.New("not a date in a known form, such as 2006-01-02T15:04:05Z; give the form in a `time` tag")
	errDateOrder = errors.New("ambiguous: the day or the month may come first; say which in a `time` tag")
	errNoSuchDay = errors.New("no such day")
)

// ParseTime reads a time in a [Tags.Layout] or, without one, in any usual form. order is DayFirst
// or MonthFirst, if that is known. A time without a zone is in UTC.
func ParseTime(text, layout string, order Clues) (time.Time, error) {
	if layout != "" {
		return parseLayout(text, layout)
	}
	var d date
	switch ok := d.read(text); {
	case !ok && strings.HasPrefix(text, "@"):
		return parseCounts(text[1:])
	case !ok:
		return time.Time{}, errDate
	case d.clues == Unsure && order == 0:
		return time.Time{}, errDateOrder
	case d.clues == Unsure && order == MonthFirst:
		d.day, d.month = d.month, d.day
	case order != 0 && d.clues&Orders&^order != 0:
		return time.Time{}, errors.New("the day and the month are not in the order of the column's first dates")
	}
	if d.month < 1 || d.month > 12 || d.day < 1 || d.day > 28 && d.day > daysTo(d.year, d.month+1)-daysTo(d.year, d.month) {
		return time.Time{}, errNoSuchDay
	}
	days := int64(daysTo(d.year, d.month) + d.day - 1)
	return MakeTime(86400*days+int64(3600*d.hour+60*d.minute+d.second-d.offset), uint32(d.nanosecond), d.offset), nil
}

// daysTo counts the days from 1970 to the first of a month, from 1 to 13, in a year from 0.
// It is a good deal quicker than time.Date.
func daysTo(year, month int) int {
	y, m := uint32(year+400), uint32(month-3) // years start in March, so that a leap day comes last
	if month < 3 {
		y, m = y-1, m+12
	}
	return int(365*y+y/4-y/100+y/400+(153*m+2)/5) - 865565
}

// date is a date taken apart. Where clues is Unsure, the day has been taken to
// come first.
type date struct {
	year, month, day                 int
	hour, minute, second, nanosecond int
	offset                           int // seconds east of UTC
	clues                            Clues
}

func (d *date) read(text string) bool {
	const isoLength = len("2024-01-31T12:05:00")
	if d.readISO(text[:min(len(text), isoLength)]) {
		if len(text) <= isoLength || text[isoLength:] == "Z" {
			return true
		}
		s := cursor(text[isoLength:])
		return d.readAfterSeconds(&s) && d.readZone(&s) && s == ""
	}
	s := cursor(text)
	*d = date{}
	return d.readDay(&s) && (s == "" || s.skip("T :,") && d.readClock(&s) && d.readZone(&s) && s == "")
}

// readISO is a short cut for 2024-01-31, alone or with 12:05:00.
func (d *date) readISO(s string) bool {
	if len(s) != 10 && len(s) != 19 || s[4] != '-' || s[7] != '-' {
		return false
	}
	d.year, d.month, d.day = 100*two(s[0:])+two(s[2:]), two(s[5:]), two(s[8:])
	if ok := d.year|d.month|d.day < notDigits; !ok || len(s) == 10 {
		return ok
	}
	d.hour, d.minute, d.second = two(s[11:]), two(s[14:]), two(s[17:])
	return (s[10] == 'T' || s[10] == ' ') && s[13] == ':' && s[16] == ':' && d.onClock()
}

const notDigits = 1 << 14

// two gives the value of the two digits that start s, or else notDigits.
func two(s string) int {
	tens, units := s[0]-'0', s[1]-'0'
	if tens > 9 || units > 9 {
		return notDigits
	}
	return 10*int(tens) + int(units)
}

func (d *date) onClock() bool { return d.hour < 24 && d.minute < 60 && d.second < 60 }

func (d *date) readDay(s *cursor) bool {
	const gap = "-/., "
	word := s.word()
	if find(word, weekdays) != 0 {
		s.skip(gap)
		word = s.word()
	}
	if word != "" { // Jan 31, 2024
		d.month = find(word, months)
		return d.month != 0 && s.skip(gap) && s.number(&d.day, 1, 2) && s.skip(gap) && s.number(&d.year, 4, 4)
	}
	var first, second int
	switch {
	case s.number(&first, 4, 4): // 2024-01-31
		d.year = first
		return s.skip(gap) && (s.number(&d.month, 1, 2) || s.month(&d.month)) && s.skip(gap) && s.number(&d.day, 1, 2)
	case s.number(&first, 8, 8): // 20240131; the years keep 01022024 and most Unix times out
		d.year, d.month, d.day = first/10000, first/100%100, first%100
		return d.year >= 1900 && d.year < 2200
	case !s.number(&first, 1, 2) || !s.skip(gap):
		return false
	case !s.number(&second, 1, 2): // 31 Jan 2024
		if !s.month(&second) {
			return false
		}
	case first > 12 && second > 12:
	case first > 12:
		d.clues = DayFirst
	case second > 12:
		d.clues, first, second = MonthFirst, second, first
	case first != second:
		d.clues = Unsure
	}
	d.day, d.month = first, second
	return s.skip(gap) && s.number(&d.year, 4, 4)
}

func (d *date) readClock(s *cursor) bool {
	if !s.number(&d.hour, 1, 2) || !s.take(":") || !s.number(&d.minute, 2, 2) {
		return false
	}
	if s.take(":") {
		return s.number(&d.second, 2, 2) && d.readAfterSeconds(s)
	}
	return d.readHalfDay(s)
}

func (d *date) readAfterSeconds(s *cursor) bool {
	if s.take(".") || s.take(",") {
		fraction, rest := cutDigits(string(*s))
		nanos, count := digits.Scan(fraction[:min(len(fraction), 9)], 0, 0)
		if d.nanosecond, *s = int(nanos*digits.Powers[9-count]), cursor(rest); count == 0 {
			return false
		}
	}
	return d.readHalfDay(s)
}

func (d *date) readHalfDay(s *cursor) bool {
	s.skip(" ")
	s.take("\u202f")
	if pm := s.take("PM") || s.take("pm"); pm || s.take("AM") || s.take("am") {
		if d.hour < 1 || d.hour > 12 {
			return false
		}
		if d.hour %= 12; pm {
			d.hour += 12
		}
		s.skip(" ")
	}
	return d.onClock()
}

func (d *date) readZone(s *cursor) bool {
	if *s == "" || s.take("Z") || (s.take("UTC") || s.take("GMT")) && *s == "" {
		return true
	}
	var hours, minutes, seconds int
	west := s.take("-")
	switch {
	case !west && !s.take("+"):
		return false
	case s.number(&hours, 4, 4):
		hours, minutes = hours/100, hours%100
	case !s.number(&hours, 1, 2) || s.take(":") && !s.number(&minutes, 2, 2) || s.take(":") && !s.number(&seconds, 2, 2):
		return false
	}
	if d.offset = 3600*hours + 60*minutes + seconds; west {
		d.offset = -d.offset
	}
	if seconds != 0 { // a local mean time of old, which RFC 3339 could not write again
		d.second, d.offset = d.second-d.offset, 0
	}
	if s.skip(" ") { // Go prints the zone's name after its offset
		s.word()
	}
	return hours < 24 && minutes < 60 && seconds < 60
}

var (
	months = strings.Fields("january february march april may june july august september october november december")

	weekdays = strings.Fields("monday tuesday wednesday thursday friday saturday sunday")
)

// find returns the place, from 1, of the name of which word is three or more letters.
func find(word string, names []string) int {
	if len(word) < 3 {
		return 0
	}
	for i, name := range names {
		if len(word) <= len(name) && strings.EqualFold(word, name[:len(word)]) {
			return i + 1
		}
	}
	return 0
}

// cursor is the text that is still to be read. Its methods report whether they
// found what they are named for.
type cursor string

func (s *cursor) take(prefix string) bool {
	found := strings.HasPrefix(string(*s), prefix)
	if found {
		*s = (*s)[len(prefix):]
	}
	return found
}

// skip passes one of the bytes in set, and any spaces after it.
func (s *cursor) skip(set string) bool {
	for i := 0; i < len(set) && *s != ""; i++ {
		if (*s)[0] == set[i] {
			for *s = (*s)[1:]; s.take(" "); {
			}
			return true
		}
	}
	return false
}

// number takes a run of digits, if it has from least to most of them.
func (s *cursor) number(n *int, least, most int) bool {
	text, v, i := *s, 0, 0
	for ; i < len(text) && text[i]-'0' <= 9; i++ {
		v = 10*v + int(text[i]-'0')
	}
	if i < least || i > most {
		return false
	}
	*n, *s = v, text[i:]
	return true
}

func (s *cursor) word() string {
	text, i := string(*s), 0
	for i < len(text) && text[i]|0x20-'a' < 26 {
		i++
	}
	*s = (*s)[i:]
	return text[:i]
}

func (s *cursor) month(n *int) bool {
	*n = find(s.word(), months)
	return *n != 0
}
