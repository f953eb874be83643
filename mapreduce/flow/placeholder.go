package flow

import (
	"fmt"
	"regexp"
	"strings"
)

// mark encloses a placeholder. No real argument or path can hold it.
const mark = "\x00"

var placeholders = regexp.MustCompile(`\x00[@$][^\x00]*\x00`)

// placeholder tells s from the steps of every flow, whatever it is named later.
func (s *step) placeholder() string { return fmt.Sprintf("%s@%p%s", mark, s, mark) }

func hasPath(text string) bool { return strings.Contains(text, mark+"@") }

// expand replaces the placeholders of text. path gets nil for a step of another flow.
func (c *compiled) expand(text string, path func(*step) string, param func(string) string) string {
	return placeholders.ReplaceAllStringFunc(text, func(found string) string {
		if !hasPath(found) {
			return param(strings.Trim(found, mark)[1:])
		}
		for _, s := range c.flow.readable() {
			if s.placeholder() == found {
				return path(s)
			}
		}
		return path(nil)
	})
}
