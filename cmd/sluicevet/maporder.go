package main

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
)

const mapOrder = "depends on the order of a Go map, which changes from run to run: "

// loop is a range over a map, or over something in a map's order.
type loop struct {
	*checker
	cur        cursor
	stmt       *ast.RangeStmt
	key, value types.Object // either may be nil
}

// unorderedLoop finds what a loop does that depends on its order. Emitting each
// entry does not: the records are the same.
func (c *checker) unorderedLoop(cur cursor) (found []finding) {
	stmt := cur.Node().(*ast.RangeStmt)
	l := loop{c, cur, stmt, c.object(stmt.Key), c.object(stmt.Value)}
	if is[*types.Slice](c.TypesInfo.TypeOf(stmt.X)) {
		l.key, l.value = l.value, nil
	}
	if !l.usesEntry(stmt.Body) {
		return nil
	}
	for at := range cur.ChildAt(edge.RangeStmt_Body, -1).Preorder() {
		var cure string
		switch n := at.Node().(type) {
		case *ast.AssignStmt:
			cure = l.assigns(at, n)
		case *ast.CallExpr:
			cure = l.call(at, n)
		case *ast.BranchStmt:
			if n.Tok == token.BREAK && n.Label == nil && l.stopsAnywhere(at) {
				cure = "it stops after whichever entries come first, so sort the keys"
			}
		case *ast.ReturnStmt:
			if l.usesEntry(n) && at.Parent().Parent() == cur && l.stopsAnywhere(at) {
				cure = "it returns whichever entry comes first, so sort the keys"
			}
		}
		if cure != "" {
			return c.found(fault, stmt, mapOrder+"%s", cure)
		}
	}
	return nil
}

func (l loop) usesEntry(n ast.Node) bool { return l.mentions(n, l.key) || l.mentions(n, l.value) }

func (l loop) outlives(obj types.Object) bool { return obj != nil && !declaredIn(obj, l.stmt) }

// conditions are those of the if statements between the loop and cur.
func (l loop) conditions(cur cursor) (all []cursor) {
	for at := range cur.Enclosing((*ast.IfStmt)(nil)) {
		if within(at.Node(), l.stmt) {
			all = append(all, at.ChildAt(edge.IfStmt_Cond, -1))
		}
	}
	return all
}

// stopsAnywhere reports whether the statement at cur leaves the loop whatever the entry is.
func (l loop) stopsAnywhere(cur cursor) bool {
	for at := range cur.Enclosing((*ast.RangeStmt)(nil), (*ast.ForStmt)(nil), (*ast.SwitchStmt)(nil), (*ast.TypeSwitchStmt)(nil), (*ast.SelectStmt)(nil)) {
		if at != l.cur {
			return false
		}
		break
	}
	for _, branch := range each[*ast.BranchStmt](l.cur) {
		if branch.Tok == token.CONTINUE {
			return false // it searches
		}
	}
	for _, cond := range l.conditions(cur) {
		counted := false
		for _, ident := range each[*ast.Ident](cond) {
			counted = counted || l.isPosition(l.object(ident))
		}
		if !counted || l.usesEntry(cond.Node()) {
			return false
		}
	}
	return !l.calls(l.cur, "delete") // evicting any entry of a cache is right
}

// isPosition reports whether obj counts the rounds of the loop.
func (l loop) isPosition(obj types.Object) bool {
	return l.outlives(obj) && slices.ContainsFunc(l.uses[obj], func(use cursor) bool {
		return role(use) == edge.IncDecStmt_X && within(use.Node(), l.stmt) &&
			!slices.ContainsFunc(l.conditions(use), func(cond cursor) bool { return l.usesEntry(cond.Node()) })
	})
}

func (l loop) assigns(cur cursor, n *ast.AssignStmt) (cure string) {
	for i, rhs := range n.Rhs {
		target, value := l.object(n.Lhs[i]), cur.ChildAt(edge.AssignStmt_Rhs, i)
		if !l.outlives(target) || !l.usesEntry(rhs) || l.onlyObserved(value) {
			continue
		}
		call, isCall := rhs.(*ast.CallExpr)
		basic, _ := target.Type().Underlying().(*types.Basic)
		switch {
		case isCall && l.calleeName(call) == "append":
			return l.orderShows(value, l.distinguishes(value), map[types.Object]bool{})
		case n.Tok == token.ADD_ASSIGN && basic != nil && basic.Info()&types.IsString != 0:
			return "it builds text in that order, so sort the keys"
		case n.Tok == token.ASSIGN && l.keepsKey(value) && l.tiesUnbroken(cur):
			return "the first of several equal entries wins, so break ties by the key"
		}
	}
	return ""
}

// keepsKey reports whether the expression at cur holds the key itself, and does not just index by it.
func (l loop) keepsKey(cur cursor) bool {
	return slices.ContainsFunc(l.uses[l.key], func(use cursor) bool {
		return within(use.Node(), cur.Node()) && (use == cur || role(use) == edge.KeyValueExpr_Value || role(use) == edge.CompositeLit_Elts)
	})
}

// tiesUnbroken reports whether cur runs for a new highest or lowest value, whatever the key.
func (l loop) tiesUnbroken(cur cursor) (ranked bool) {
	for _, cond := range l.conditions(cur) {
		for _, b := range each[*ast.BinaryExpr](cond) {
			ranked = ranked || slices.Contains([]token.Token{token.LSS, token.GTR, token.LEQ, token.GEQ}, b.Op) && l.usesEntry(b) &&
				l.TypesInfo.Types[b.X].Value == nil && l.TypesInfo.Types[b.Y].Value == nil
		}
	}
	// A key that is compared, anywhere in the loop, breaks the tie.
	return ranked && !slices.ContainsFunc(l.uses[l.key], func(use cursor) bool {
		for at := range use.Enclosing() {
			if role(at) == edge.IfStmt_Cond && within(at.Node(), l.stmt) {
				call, isArg := use.Parent().Node().(*ast.CallExpr)
				return role(use) != edge.IndexExpr_Index && (!isArg || l.calleeName(call) != "len")
			}
		}
		return false
	})
}

func (l loop) call(cur cursor, n *ast.CallExpr) (cure string) {
	name := l.calleeName(n)
	var buffer ast.Expr
	switch {
	case l.isEmit(l.callee(n)):
		for _, ident := range each[*ast.Ident](cur) {
			if l.isPosition(l.object(ident)) {
				return "it numbers the entries in that order, so sort the keys"
			}
		}
	case hasPrefix(name, "strings.Builder.Write", "bytes.Buffer.Write"):
		if s, ok := n.Fun.(*ast.SelectorExpr); ok {
			buffer = s.X
		}
	case strings.HasPrefix(name, "fmt.Fprint") && !l.observes(n):
		if buffer = n.Args[0]; isAddress(buffer) {
			buffer = buffer.(*ast.UnaryExpr).X
		}
	}
	if obj := l.object(buffer); l.outlives(obj) && l.usesEntry(n) && !l.isResetIn(obj) && !(observer{l.checker, map[types.Object]bool{}}).isLogged(obj, l.stmt) {
		return "it builds text in that order, so sort the keys"
	}
	return ""
}

func isAddress(x ast.Expr) bool {
	u, ok := x.(*ast.UnaryExpr)
	return ok && u.Op == token.AND
}

func (l loop) isResetIn(buffer types.Object) bool {
	return slices.ContainsFunc(l.uses[buffer], func(use cursor) bool {
		return within(use.Node(), l.stmt) && role(use) == edge.SelectorExpr_X && selector(use.Parent()).Sel.Name == "Reset"
	})
}

// isLogged reports whether a local buffer is only observed once the loop has filled it.
func (o observer) isLogged(buffer types.Object, loop ast.Node) bool {
	later := slices.DeleteFunc(slices.Clone(o.uses[buffer]), func(use cursor) bool { return use.Node().Pos() < loop.End() })
	return isLocal(buffer) && len(later) > 0 && !slices.ContainsFunc(later, func(use cursor) bool { return !o.value(use) })
}

// distinguishes tells, of the structs that an append adds, whether a field may be unique.
func (l loop) distinguishes(appended cursor) func(field types.Object) bool {
	return func(field types.Object) bool {
		return !slices.ContainsFunc(l.values[field], func(value cursor) bool {
			return within(value.Node(), appended.Node()) && l.value != nil && l.object(value.Node()) == l.value
		})
	}
}

// mapIterator finds a use of maps.Keys and its like whose order shows.
func (c *checker) mapIterator(cur cursor, call *ast.CallExpr) []finding {
	if !oneOf(c.calleeName(call), "maps.Keys maps.Values maps.All golang.org/x/exp/maps.Keys golang.org/x/exp/maps.Values") {
		return nil
	}
	if role(cur) == edge.RangeStmt_X {
		return c.unorderedLoop(cur.Parent())
	}
	if cure := c.orderShows(cur, func(types.Object) bool { return true }, map[types.Object]bool{}); cure != "" {
		return c.found(fault, call, mapOrder+"%s", cure)
	}
	return nil
}

// orderShows follows a list that is in a map's order, and gives a cure if that order reaches the output.
func (c *checker) orderShows(list cursor, unique func(field types.Object) bool, seen map[types.Object]bool) (cure string) {
	const unsorted = "the list is used in that order, so sort it"
	switch parent := list.Parent(); role(list) {
	case edge.IndexExpr_X, edge.SliceExpr_X:
		if index, ok := parent.Node().(*ast.IndexExpr); ok && c.TypesInfo.Types[index.Index].Value == nil || c.onlyObserved(parent) {
			return ""
		}
		if slice, ok := parent.Node().(*ast.SliceExpr); ok && (slice.High == nil || types.ExprString(slice.High) == "0") {
			return ""
		}
		return unsorted
	case edge.KeyValueExpr_Value, edge.CompositeLit_Elts:
		return c.orderShows(parent, unique, seen)
	case edge.CallExpr_Args:
		call := parent.Node().(*ast.CallExpr)
		switch name := c.calleeName(call); {
		case oneOf(name, "slices.Collect slices.AppendSeq slices.Clone"):
			return c.orderShows(parent, unique, seen)
		case isSort(name) && c.leavesTies(parent, unique):
			return "the sort leaves equal entries in that order, so break ties by the key"
		case c.isEmit(c.callee(call)), hasPrefix(name, "strings.Join", "fmt.Sprint", "encoding/json.Marshal") && !c.onlyObserved(parent):
			return unsorted
		}
		return ""
	default:
	}
	uses := c.usesOfResult(list, seen)
	// A function that is not known here may sort what it is given.
	sorted := slices.DeleteFunc(slices.Clone(uses), func(use cursor) bool {
		return !slices.ContainsFunc(enclosingCalls(use), func(call *ast.CallExpr) bool {
			return strings.Contains(strings.ToLower(c.calleeName(call)), "sort")
		})
	})
	if len(sorted) > 0 {
		uses = sorted[:1]
	}
	for _, use := range uses {
		if cure = c.orderShows(use, unique, seen); cure != "" {
			break
		}
	}
	return cure
}

func isSort(name string) bool { return hasPrefix(name, "slices.Sort", "sort.Slice") }

// leavesTies reports whether a sort compares by one thing, which entries may have in common.
func (c *checker) leavesTies(sort cursor, unique func(field types.Object) bool) bool {
	for less, literal := range each[*ast.FuncLit](sort) {
		if len(literal.Body.List) != 1 || c.calls(less, "cmp.Or") {
			return false
		}
		for _, b := range each[*ast.BinaryExpr](less) {
			if b.Op == token.LOR {
				return false
			}
		}
		for at, index := range each[*ast.IndexExpr](less) {
			if is[*types.Map](c.TypesInfo.TypeOf(index.X)) && role(at) != edge.SelectorExpr_X {
				return true
			}
		}
		for _, s := range each[*ast.SelectorExpr](less) {
			if field, ok := c.object(s).(*types.Var); ok && field.IsField() && !unique(field) {
				return true
			}
		}
	}
	return false
}
