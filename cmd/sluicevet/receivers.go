package main

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
)

// checkReceivers reports what the methods of workers set in a copy, and so lose.
func (c *checker) checkReceivers(entries []entry) {
	seen := map[*types.Func]bool{}
	var check func(method *types.Func)
	check = func(method *types.Func) {
		if seen[method] || !c.funcs[method].Valid() {
			return
		}
		seen[method] = true
		recv := method.Signature().Recv()
		for _, use := range c.uses[recv] {
			if call, ok := methodCall(use); ok {
				if helper, ok := c.callee(call.Node().(*ast.CallExpr)).(*types.Func); ok {
					check(helper)
				}
			}
			if !is[*types.Pointer](recv.Type()) && c.loses(method, use) {
				c.report(use.Node().Pos(), "%s has a value receiver, so this change to %s is lost when it returns: make the receiver a pointer",
					short(nameOf(method))[len(c.Pkg.Name())+1:], types.ExprString(c.inPlace(use).Node().(ast.Expr)))
			}
		}
	}
	for _, e := range entries {
		check(e.method)
	}
}

// inPlace widens cur to the field or array element that is meant, as far as that
// lies in cur's own memory.
func (c *checker) inPlace(cur cursor) cursor {
	for c.isPartOf(cur) {
		t := c.TypesInfo.TypeOf(cur.Node().(ast.Expr))
		if selection := c.TypesInfo.Selections[selector(cur.Parent())]; !is[*types.Struct](t) && !is[*types.Array](t) ||
			selection != nil && selection.Indirect() || role(cur) == edge.UnaryExpr_X {
			break
		}
		cur = cur.Parent()
	}
	return cur
}

func selector(cur cursor) *ast.SelectorExpr {
	s, _ := cur.Node().(*ast.SelectorExpr)
	return s
}

// loses reports whether a use of a value receiver changes state that was meant to last.
func (c *checker) loses(method *types.Func, use cursor) bool {
	target := c.inPlace(use)
	if call, ok := methodCall(target); ok {
		helper, ok := c.callee(call.Node().(*ast.CallExpr)).(*types.Func)
		return ok && !is[*types.Pointer](c.TypesInfo.TypeOf(target.Node().(ast.Expr))) &&
			!c.TypesInfo.Selections[selector(target.Parent())].Indirect() && c.accumulates(helper)
	}
	if !isAssigned(target) || target == use {
		return false
	}
	stmt, field := target.Parent(), c.object(use.Parent().Node())
	var before, after bool
	for _, other := range c.uses[method.Signature().Recv()] {
		switch {
		case role(other) == edge.ReturnStmt_Results:
			return false // it returns the changed copy
		case role(other) == edge.SelectorExpr_X && is[*types.Signature](c.TypesInfo.TypeOf(selector(other.Parent()))),
			role(other) != edge.SelectorExpr_X:
			after = after || other.Node().Pos() > stmt.Node().End() // the callee may read any field
		case other != use && c.object(other.Parent().Node()) == field && !isAssigned(c.inPlace(other)):
			before, after = before || other.Node().Pos() < stmt.Node().End(), after || other.Node().Pos() > stmt.Node().End()
		}
	}
	assign, ok := stmt.Node().(*ast.AssignStmt)
	if !ok || assign.Tok != token.ASSIGN || !after || method.Name() == "Setup" {
		return true
	}
	// What is set and then read in one call is scratch space, or a default.
	return before && c.TypesInfo.Types[assign.Rhs[0]].Value == nil
}

// accumulates reports whether a method builds on a field through its pointer receiver.
func (c *checker) accumulates(method *types.Func) bool {
	recv := method.Signature().Recv()
	return recv != nil && is[*types.Pointer](recv.Type()) && slices.ContainsFunc(c.uses[recv], func(use cursor) bool {
		if role(use) != edge.SelectorExpr_X || !isAssigned(use.Parent()) {
			return false
		}
		assign, ok := use.Parent().Parent().Node().(*ast.AssignStmt)
		return !ok || assign.Tok != token.ASSIGN || c.mentions(assign.Rhs[0], c.object(use.Parent().Node()))
	})
}
