package main

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
)

const offGoroutine = "on another goroutine than the task's, which fails the job: hand the results back, and emit them from Map or Reduce"

func isOut(t types.Type) bool {
	if alias, ok := t.(*types.Alias); ok && nameOf(alias.Obj()) == mapreducePkg+".Out" {
		return true
	}
	return oneOf(typeName(t), mapreducePkg+".Out "+specPkg+".Out")
}

// isEmit reports whether obj is a worker's emit, or an Out.
func (c *checker) isEmit(obj types.Object) bool {
	v, ok := obj.(*types.Var)
	if !ok {
		return false
	}
	alias, ok := v.Type().(*types.Alias)
	return c.emits[v] || isOut(v.Type()) || ok && nameOf(alias.Obj()) == mapreducePkg+".Emit"
}

func (c *checker) outUse(use cursor, obj types.Object) []finding {
	if _, isVar := obj.(*types.Var); isVar && isOut(obj.Type()) && role(use) == edge.CallExpr_Fun {
		return c.found(outWrite, use.Node(), "writes to %s %s", obj.Name(), offGoroutine)
	}
	return nil
}

// spawned finds the emits of code that runs on a new goroutine.
func (c *checker) spawned(code cursor) (found []finding) {
	seen := map[types.Object]bool{}
	var visit func(cursor)
	visit = func(code cursor) {
		for use, ident := range each[*ast.Ident](code) {
			obj := origin(c.TypesInfo.Uses[ident])
			if obj == nil || seen[obj] || declaredIn(obj, code.Node()) {
				continue
			}
			seen[obj] = true
			switch f, isFunc := obj.(*types.Func); {
			case c.isEmit(obj):
				found = append(found, c.found(fault, qualified(use).Node(), "calls %s %s", obj.Name(), offGoroutine)...)
			case isFunc && c.funcs[f].Valid():
				visit(c.funcs[f])
			case isLocal(obj) && is[*types.Signature](obj.Type()):
				for _, value := range c.values[obj] {
					visit(value)
				}
			}
		}
	}
	visit(code)
	return found
}

func (c *checker) spawnedByCall(cur cursor, call *ast.CallExpr) (found []finding) {
	for _, arg := range c.spawnedArgs(cur, call, map[*types.Func]bool{}) {
		found = append(found, c.spawned(arg)...)
	}
	return found
}

// spawnedArgs gives the arguments that a call runs on another goroutine.
func (c *checker) spawnedArgs(cur cursor, call *ast.CallExpr, seen map[*types.Func]bool) (args []cursor) {
	if f, ok := c.callee(call).(*types.Func); ok {
		for _, i := range c.spawns(f, seen) {
			if i < len(call.Args) {
				args = append(args, cur.ChildAt(edge.CallExpr_Args, i))
			}
		}
	}
	return args
}

// spawns gives the parameters that f calls on another goroutine.
func (c *checker) spawns(f *types.Func, seen map[*types.Func]bool) (params []int) {
	switch name, s := nameOf(f), new(summary); {
	case oneOf(name, "sync.WaitGroup.Go golang.org/x/sync/errgroup.Group.Go golang.org/x/sync/errgroup.Group.TryGo"):
		return []int{0}
	case oneOf(name, "time.AfterFunc context.AfterFunc"):
		return []int{1}
	case f.Pkg() != c.Pkg && c.ImportObjectFact(f, s):
		return s.Spawns
	case seen[f] || !c.funcs[f].Valid():
		return nil
	}
	seen[f] = true
	defer delete(seen, f)
	for i, param := range slices.Collect(f.Signature().Params().Variables()) {
		// An emit is reported where it is called.
		if is[*types.Signature](param.Type()) && !c.isEmit(param) &&
			slices.ContainsFunc(c.uses[param], func(use cursor) bool { return c.isSpawned(use, seen) }) {
			params = append(params, i)
		}
	}
	return params
}

func (c *checker) isSpawned(use cursor, seen map[*types.Func]bool) bool {
	for at := range use.Enclosing((*ast.GoStmt)(nil), (*ast.CallExpr)(nil)) {
		call, isCall := at.Node().(*ast.CallExpr)
		if !isCall || slices.ContainsFunc(c.spawnedArgs(at, call, seen), func(arg cursor) bool { return within(use.Node(), arg.Node()) }) {
			return true
		}
	}
	return false
}
