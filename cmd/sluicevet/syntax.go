package main

import (
	"go/ast"
	"go/types"
	"iter"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/types/typeutil"
)

// origin is the declared object that obj is an instance of.
func origin(obj types.Object) types.Object {
	switch obj := obj.(type) {
	case *types.Func:
		return obj.Origin()
	case *types.Var:
		return obj.Origin()
	}
	return obj
}

// qualified widens the f of x.f to x.f.
func qualified(ident cursor) cursor {
	if role(ident) == edge.SelectorExpr_Sel {
		return ident.Parent()
	}
	return ident
}

// role is the field of its parent that holds cur.
func role(cur cursor) edge.Kind {
	kind, _ := cur.ParentEdge()
	return kind
}

// each yields the nodes of type N in and below cur.
func each[N ast.Node](cur cursor) iter.Seq2[cursor, N] {
	return func(yield func(cursor, N) bool) {
		for at := range cur.Preorder(*new(N)) {
			if !yield(at, at.Node().(N)) {
				return
			}
		}
	}
}

// object is what the expression x or x.f names, or nil.
func (c *checker) object(n ast.Node) types.Object {
	switch n := n.(type) {
	case *ast.ParenExpr:
		return c.object(n.X)
	case *ast.Ident:
		return origin(c.TypesInfo.ObjectOf(n))
	case *ast.SelectorExpr:
		return c.object(n.Sel)
	}
	return nil
}

// destination is the variable or field that the expression at cur is stored in, or nil.
func (c *checker) destination(cur cursor) types.Object {
	kind, i := cur.ParentEdge()
	switch kind {
	case edge.AssignStmt_Rhs:
		return c.object(cur.Parent().Node().(*ast.AssignStmt).Lhs[i])
	case edge.ValueSpec_Values:
		return c.object(cur.Parent().Node().(*ast.ValueSpec).Names[i])
	case edge.KeyValueExpr_Value:
		if field, ok := c.object(cur.Parent().Node().(*ast.KeyValueExpr).Key).(*types.Var); ok && field.IsField() {
			return field
		}
	case edge.CompositeLit_Elts:
		_, keyed := cur.Node().(*ast.KeyValueExpr)
		if s := structOf(c.TypesInfo.TypeOf(cur.Parent().Node().(ast.Expr))); s != nil && !keyed {
			return s.Field(i).Origin()
		}
	default:
	}
	return nil
}

// nameOf spells a function as "time.Now", and a method as "time.Time.Local".
func nameOf(obj types.Object) string {
	switch {
	case obj == nil:
		return ""
	case obj.Pkg() == nil:
		return obj.Name()
	}
	if f, ok := obj.(*types.Func); ok && f.Signature().Recv() != nil {
		return typeName(f.Signature().Recv().Type()) + "." + f.Name()
	}
	return obj.Pkg().Path() + "." + obj.Name()
}

// short drops the folders from a name.
func short(name string) string {
	name = strings.Replace(name, "/v2.", ".", 1)
	return name[strings.LastIndex(name, "/")+1:]
}

// typeName names a defined type, or a pointer to one.
func typeName(t types.Type) string {
	if named, ok := types.Unalias(deref(t)).(*types.Named); ok {
		return nameOf(named.Obj())
	}
	return ""
}

func deref(t types.Type) types.Type {
	if p, ok := types.Unalias(t).(*types.Pointer); ok {
		return p.Elem()
	}
	return t
}

func structOf(t types.Type) *types.Struct {
	if t == nil {
		return nil
	}
	s, _ := deref(t).Underlying().(*types.Struct)
	return s
}

// is reports whether the underlying type of t is a T.
func is[T types.Type](t types.Type) bool {
	if t == nil {
		return false
	}
	_, ok := t.Underlying().(T)
	return ok
}

func (c *checker) callee(call *ast.CallExpr) types.Object {
	return origin(typeutil.Callee(c.TypesInfo, call))
}

// calleeName is empty for a call of a function value.
func (c *checker) calleeName(call *ast.CallExpr) string {
	if _, isVar := c.callee(call).(*types.Var); isVar {
		return ""
	}
	return nameOf(c.callee(call))
}

// calls reports whether cur holds a call of one of the named functions.
func (c *checker) calls(cur cursor, names ...string) bool {
	for _, call := range each[*ast.CallExpr](cur) {
		if slices.Contains(names, c.calleeName(call)) {
			return true
		}
	}
	return false
}

// mentions reports whether n uses obj.
func (c *checker) mentions(n ast.Node, obj types.Object) bool {
	return obj != nil && slices.ContainsFunc(c.uses[obj], func(use cursor) bool { return within(use.Node(), n) })
}

func within(inner, outer ast.Node) bool {
	return outer.Pos() <= inner.Pos() && inner.End() <= outer.End()
}

func declaredIn(obj types.Object, n ast.Node) bool {
	return n.Pos() <= obj.Pos() && obj.Pos() < n.End()
}

func isGlobal(obj types.Object) bool {
	_, isVar := obj.(*types.Var)
	return isVar && obj.Pkg() != nil && obj.Parent() == obj.Pkg().Scope()
}

func isLocal(obj types.Object) bool {
	v, ok := obj.(*types.Var)
	return ok && !v.IsField() && !isGlobal(v)
}

// declaration is the top-level declaration that holds cur.
func declaration(cur cursor) cursor {
	for role(cur) != edge.File_Decls {
		cur = cur.Parent()
	}
	return cur
}

// methodCall gives the call x.m(...), if cur is its x.
func methodCall(cur cursor) (call cursor, ok bool) {
	if role(cur) == edge.SelectorExpr_X && role(cur.Parent()) == edge.CallExpr_Fun {
		return cur.Parent().Parent(), true
	}
	return cursor{}, false
}

func isAssigned(cur cursor) bool {
	return role(cur) == edge.AssignStmt_Lhs || role(cur) == edge.IncDecStmt_X
}

func hasPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

func oneOf(s, words string) bool { return slices.Contains(strings.Fields(words), s) }
