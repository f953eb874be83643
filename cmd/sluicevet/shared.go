package main

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
)

// access is what a use does to a variable.
type access int

const (
	reads        access = iota
	writes              // with nothing to keep other tasks out
	writesSafely        // under a lock, or atomically
	counts              // safely too, but each process starts from zero
)

// accessAt says what is done to the variable at use, or to a part of it.
func (c *checker) accessAt(use cursor) access {
	whole := use
	for c.isPartOf(whole) {
		whole = whole.Parent()
	}
	a := c.change(whole)
	if a == reads {
		return reads
	}
	for _, call := range enclosingCalls(use) {
		if hasPrefix(c.calleeName(call), "sync.Once") {
			return reads // each process sets it up for itself
		}
	}
	if a != writes || !c.holdsLock(declaration(use), map[cursor]bool{}) {
		return a
	}
	if _, isIncrement := whole.Parent().Node().(*ast.IncDecStmt); isIncrement && whole == use {
		return counts
	}
	return writesSafely
}

// isPartOf reports whether the parent of cur is one of its fields or elements.
func (c *checker) isPartOf(cur cursor) bool {
	switch role(cur) {
	case edge.IndexExpr_X, edge.StarExpr_X, edge.ParenExpr_X, edge.SliceExpr_X:
		return true
	case edge.SelectorExpr_X:
		_, isField := c.object(cur.Parent().Node()).(*types.Var)
		return isField
	case edge.UnaryExpr_X:
		return cur.Parent().Node().(*ast.UnaryExpr).Op == token.AND
	default:
		return false
	}
}

// change says how the code round cur changes it, whatever locks are held.
func (c *checker) change(cur cursor) access {
	if isAssigned(cur) {
		return writes
	}
	call, ok := methodCall(cur)
	if kind, i := cur.ParentEdge(); kind == edge.CallExpr_Args && i == 0 {
		call, ok = cur.Parent(), true
	}
	if !ok {
		return reads
	}
	name := c.calleeName(call.Node().(*ast.CallExpr))
	verb, isReceiver := name[strings.LastIndex(name, ".")+1:], role(cur) == edge.SelectorExpr_X
	switch {
	case strings.HasPrefix(name, "sync/atomic.") && strings.HasPrefix(verb, "Add") && role(call) != edge.ExprStmt_X:
		return counts
	case hasPrefix(name, "sync/atomic.", "sync.Map.") && hasPrefix(verb, "Add", "Store", "Swap", "CompareAnd", "LoadOrStore", "Delete"):
		return writesSafely
	case oneOf(name, "delete clear copy slices.Sort slices.SortFunc slices.Reverse sort.Strings sort.Ints sort.Slice"),
		isReceiver && hasPrefix(name, "math/rand.Rand.", "math/rand/v2.Rand."),
		isReceiver && hasPrefix(name, "bytes.Buffer.", "strings.Builder.", "hash.Hash.") && hasPrefix(verb, "Write", "Reset"):
		return writes
	}
	return reads
}

func enclosingCalls(cur cursor) (calls []*ast.CallExpr) {
	for at := range cur.Enclosing((*ast.CallExpr)(nil)) {
		calls = append(calls, at.Node().(*ast.CallExpr))
	}
	return calls
}

// holdsLock reports whether a declaration takes a lock, or is only used under one.
func (c *checker) holdsLock(decl cursor, seen map[cursor]bool) bool {
	if seen[decl] || c.calls(decl, "sync.Mutex.Lock", "sync.RWMutex.Lock", "sync.Locker.Lock", "sync.Once.Do", "sync.OnceFunc") {
		return true
	}
	seen[decl] = true
	f, ok := decl.Node().(*ast.FuncDecl)
	if !ok {
		return false
	}
	callers := c.uses[c.object(f.Name)]
	return len(callers) > 0 && !slices.ContainsFunc(callers, func(use cursor) bool { return !c.holdsLock(declaration(use), seen) })
}

// globalUse finds a use of a package variable.
func (c *checker) globalUse(use cursor, obj types.Object) (found []finding) {
	if !isGlobal(obj) {
		return nil
	}
	switch a := c.accessAt(use); {
	case a == reads && c.onlyObserved(use):
	case a == reads:
		found = c.found(globalRead, use.Node(), "")
	case a == writesSafely && c.isSetUpOnce(use):
	default:
		found = c.sharedWrite(use, a, "the package variable "+obj.Name())
	}
	for i := range found {
		found[i].Variable = nameOf(obj)
	}
	return found
}

// isSetUpOnce reports whether use is in a function that a sync.Once calls.
func (c *checker) isSetUpOnce(use cursor) bool {
	f, ok := declaration(use).Node().(*ast.FuncDecl)
	return ok && slices.ContainsFunc(c.uses[c.object(f.Name)], func(caller cursor) bool {
		return slices.ContainsFunc(enclosingCalls(caller), func(call *ast.CallExpr) bool { return hasPrefix(c.calleeName(call), "sync.Once") })
	})
}

func (c *checker) sharedWrite(use cursor, a access, what string) []finding {
	switch {
	case a == writes:
		return c.found(fault, use.Node(), "writes %s, which tasks in one process race for and those on a cluster do not share: "+
			"keep it in a field of the worker or a local variable, or inject it", what)
	case a == counts && !(observer{c, map[types.Object]bool{}}).variable(c.object(use.Node())):
		return c.found(fault, use.Node(), "counts in %s, which starts again in each process: "+
			"inject a *mapreduce.Counter, or make numbers unique with mapreduce.Task's Partition", what)
	}
	return c.found(lockedWrite, use.Node(), "")
}

// capturedWrites finds the variables that a function literal shares between tasks.
func (c *checker) capturedWrites(literal cursor) (found []finding) {
	for use, ident := range each[*ast.Ident](literal) {
		if obj := c.TypesInfo.Uses[ident]; isLocal(obj) && !declaredIn(obj, literal.Node()) {
			if a := c.accessAt(use); a != reads {
				found = append(found, c.sharedWrite(use, a, "the captured variable "+obj.Name())...)
			}
		}
	}
	return found
}

// checkLookup reports the fields that a batch mapper's Lookup writes with no lock.
func (c *checker) checkLookup(e entry, decl cursor) {
	for _, use := range c.uses[e.method.Signature().Recv()] {
		if within(use.Node(), decl.Node()) && c.isPartOf(use) && c.accessAt(use) == writes {
			c.report(use.Node().Pos(), "%s writes %s, but runs on several goroutines at once: return what Map needs, or take a lock",
				e.name, types.ExprString(use.Parent().Node().(ast.Expr)))
		}
	}
}
