package main

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"
)

const directive = "//sluicevet:ignore"

type span struct{ from, to token.Pos }

// readDirectives notes what each directive silences: its own line, and the
// statement or declaration that it is a comment on.
func (c *checker) readDirectives(file *ast.File) {
	lines := c.Fset.File(file.Pos())
	for node, groups := range ast.NewCommentMap(c.Fset, file, file.Comments) {
		for _, group := range groups {
			for _, comment := range group.List {
				reason, ok := strings.CutPrefix(comment.Text, directive)
				if !ok {
					continue
				}
				if strings.TrimSpace(reason) == "" {
					c.Reportf(comment.Pos(), "%s needs a reason: write why the code is right after it", directive)
					continue
				}
				line := lines.LineStart(lines.PositionFor(comment.Pos(), false).Line)
				c.silenced = append(c.silenced, span{line, comment.End()}, span{node.Pos(), node.End()})
			}
		}
	}
}

func (c *checker) isSilenced(pos token.Pos) bool {
	return slices.ContainsFunc(c.silenced, func(s span) bool { return s.from <= pos && pos < s.to })
}
