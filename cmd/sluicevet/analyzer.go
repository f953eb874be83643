package main

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"path/filepath"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/inspector"
)

var analyzer = &analysis.Analyzer{
	Name: "sluicevet",
	Doc: "report code in mappers and reducers that would give another result on a cluster\n\n" +
		"To silence a report, put //sluicevet:ignore and a reason on its line, or above it.",
	Run:       run,
	FactTypes: []analysis.Fact{new(summary)},
}

const (
	sluice       = "github.com/sluice/sluice"
	mapreducePkg = sluice + "/mapreduce"
	specPkg      = sluice + "/internal/spec"
)

type cursor = inspector.Cursor

// checker holds what is known of one package.
type checker struct {
	*analysis.Pass
	files    []cursor // without tests, whose fakes may do anything
	funcs    map[*types.Func]cursor
	uses     map[types.Object][]cursor // identifiers, each with its qualifier or operand
	values   map[types.Object][]cursor // the expressions that a variable or field is set to
	emits    map[types.Object]bool     // the emit parameters of workers
	settings map[types.Object]bool     // the fields of workers that are not injected
	bodies   map[cursor]*body
	silenced []span
	reported map[token.Pos]bool
}

func run(pass *analysis.Pass) (any, error) {
	if !isUsers(pass) {
		return nil, nil
	}
	c := &checker{
		Pass: pass, funcs: map[*types.Func]cursor{}, uses: map[types.Object][]cursor{}, values: map[types.Object][]cursor{},
		emits: map[types.Object]bool{}, settings: map[types.Object]bool{}, bodies: map[cursor]*body{}, reported: map[token.Pos]bool{},
	}
	for file := range inspector.New(pass.Files).Root().Children() {
		if !strings.HasSuffix(pass.Fset.Position(file.Node().Pos()).Filename, "_test.go") {
			c.files = append(c.files, file)
			c.index(file)
			c.readDirectives(file.Node().(*ast.File))
		}
	}
	entries := c.entries()
	c.checkEntries(entries)
	c.checkReceivers(entries)
	c.checkTags()
	c.checkFlows()
	c.exportSummaries()
	return nil, nil
}

// isUsers leaves out the standard library, dependencies and Sluice itself.
func isUsers(pass *analysis.Pass) bool {
	if pass.Module == nil || pass.Module.Version != "" {
		return false
	}
	switch pass.Module.Path {
	case "", "std", "cmd":
		return false
	case sluice:
		path := strings.TrimPrefix(pass.Pkg.Path(), sluice)
		return strings.HasPrefix(path, "/examples/") || strings.HasPrefix(path, "/internal/testing/") || strings.Contains(path, "/testdata/")
	}
	return true
}

func (c *checker) index(file cursor) {
	for cur := range file.Preorder() {
		switch n := cur.Node().(type) {
		case *ast.FuncDecl:
			if f, ok := c.TypesInfo.Defs[n.Name].(*types.Func); ok && n.Body != nil {
				c.funcs[f] = cur
			}
		case *ast.Ident:
			if obj := origin(c.TypesInfo.Uses[n]); obj != nil {
				c.uses[obj] = append(c.uses[obj], qualified(cur))
			}
		}
		if v := c.destination(cur); v != nil {
			c.values[v] = append(c.values[v], cur)
		}
	}
}

func (c *checker) report(pos token.Pos, format string, args ...any) {
	if !c.reported[pos] && !c.isSilenced(pos) {
		c.reported[pos] = true
		c.Reportf(pos, format, args...)
	}
}

func (c *checker) place(pos token.Pos) string {
	p := c.Fset.Position(pos)
	return fmt.Sprintf("%s/%s:%d", c.Pkg.Name(), filepath.Base(p.Filename), p.Line)
}
