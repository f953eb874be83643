package main

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// kind says from which entries a finding is reported.
type kind int

const (
	fault       kind = iota // wrong in a worker
	varies                  // a clock or a random number: wrong in a worker, and in a value that is bound
	outside                 // wrong in a constructor too: a task's machine may lack it
	outWrite                // a write to a mapreduce.Out, which is wrong off the task's goroutine
	lockedWrite             // of a package variable; wrong if a reducer relies on it
	globalRead
)

// finding is something that a piece of code does. Its exported fields travel between packages.
type finding struct {
	Kind     kind
	Text     string // what it does and the cure, to follow the name of an entry
	Variable string // the package variable that it reads or writes
	Place    string
	via      string // the name in another package through which it was reached
	pos      token.Pos
}

func (f finding) describe() string {
	if f.via == "" {
		return f.Text
	}
	return fmt.Sprintf("%s (through %s, at %s)", f.Text, f.via, f.Place)
}

// summary is what a function or a package variable passes on to its users.
type summary struct {
	Findings []finding
	Spawns   []int // the parameters that it calls on another goroutine
}

func (*summary) AFact() {}

func (s *summary) String() string {
	return fmt.Sprintf("%d findings, spawns %v", len(s.Findings), s.Spawns)
}

// body is what a piece of code does itself, and whatever else it leads to.
type body struct {
	findings []finding
	refs     []ref
}

type ref struct {
	to  types.Object
	pos token.Pos
}

func (c *checker) found(k kind, n ast.Node, format string, args ...any) []finding {
	if c.isSilenced(n.Pos()) {
		return nil
	}
	return []finding{{Kind: k, Text: fmt.Sprintf(format, args...), Place: c.place(n.Pos()), pos: n.Pos()}}
}

// scan examines the code at cur, without following its calls.
func (c *checker) scan(cur cursor) *body {
	if b := c.bodies[cur]; b != nil {
		return b
	}
	b := new(body)
	c.bodies[cur] = b
	for at := range cur.Preorder() {
		switch n := at.Node().(type) {
		case *ast.Ident:
			obj, use := origin(c.TypesInfo.Uses[n]), qualified(at)
			if obj == nil {
				continue
			}
			b.findings = slices.Concat(b.findings, c.outsideUse(use, obj), c.globalUse(use, obj), c.outUse(use, obj))
			if c.leadsOn(use, obj, cur) {
				b.refs = append(b.refs, ref{obj, use.Node().Pos()})
			}
		case *ast.CallExpr:
			b.findings = slices.Concat(b.findings, c.spawnedByCall(at, n), c.mapIterator(at, n), c.boundData(at, n))
		case *ast.GoStmt:
			b.findings = append(b.findings, c.spawned(at)...)
		case *ast.RangeStmt:
			if is[*types.Map](c.TypesInfo.TypeOf(n.X)) {
				b.findings = append(b.findings, c.unorderedLoop(at)...)
			}
		}
	}
	return b
}

// leadsOn reports whether a use brings in other code: a function, or whatever set
// a worker's field or a variable that is declared outside scope.
func (c *checker) leadsOn(use cursor, obj types.Object, scope cursor) bool {
	if c.isSilenced(use.Node().Pos()) {
		return false
	}
	if _, ok := obj.(*types.Func); ok {
		return true
	}
	return (isGlobal(obj) || c.settings[obj] && !isAssigned(use) || isLocal(obj) && !declaredIn(obj, scope.Node())) && !c.onlyObserved(use)
}

// reach gives the findings of start, and of all that it leads to.
func (c *checker) reach(start *body) (all []finding) {
	seen, have := map[types.Object]bool{}, map[finding]bool{}
	add := func(f finding) {
		if key := (finding{Kind: f.Kind, Text: f.Text, Variable: f.Variable, Place: f.Place}); !have[key] {
			have[key], all = true, append(all, f)
		}
	}
	for queue := []*body{start}; len(queue) > 0; queue = queue[1:] {
		for _, f := range queue[0].findings {
			add(f)
		}
		for _, r := range queue[0].refs {
			if seen[r.to] {
				continue
			}
			seen[r.to] = true
			if s := new(summary); r.to.Pkg() != c.Pkg && c.ImportObjectFact(r.to, s) {
				for _, f := range s.Findings {
					f.via, f.pos = short(nameOf(r.to)), r.pos
					add(f)
				}
			}
			for _, code := range c.codeOf(r.to) {
				queue = append(queue, c.scan(code))
			}
		}
	}
	return all
}

// codeOf gives the declaration of a function, or the values of a variable.
func (c *checker) codeOf(obj types.Object) []cursor {
	if f, ok := obj.(*types.Func); ok && c.funcs[f].Valid() {
		return []cursor{c.funcs[f]}
	}
	return c.values[obj]
}

func (c *checker) exportSummaries() {
	if c.Pkg.Name() == "main" {
		return
	}
	for _, obj := range c.TypesInfo.Defs {
		if obj == nil || !obj.Exported() || obj.Pkg() != c.Pkg {
			continue
		}
		f, isFunc := obj.(*types.Func)
		if !isFunc && !isGlobal(obj) {
			continue
		}
		s := &summary{Findings: c.reach(&body{refs: []ref{{obj, obj.Pos()}}})}
		if isFunc {
			s.Spawns = c.spawns(f, map[*types.Func]bool{})
		}
		if len(s.Findings)+len(s.Spawns) > 0 {
			c.ExportObjectFact(obj, s)
		}
	}
}
