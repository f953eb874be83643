package main

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
)

// phase is where the code of an entry runs.
type phase int

const (
	either phase = iota // a combiner, say
	mapping
	reducing
	lookingUp  // a batch mapper's Lookup, which has goroutines of its own
	connecting // Wire and Share, where a real clock is rightly bound
)

// entry is a place where Sluice calls the user's code in a task.
type entry struct {
	name   string
	phase  phase
	method *types.Func // of a worker, or nil
	pos    token.Pos   // of that worker
	arg    cursor      // the function that a job was given, if method is nil
}

// phases says where the function that is given to a call of package mapreduce runs.
// Those of all its other calls may run in either phase.
var phases = map[string]phase{
	"MapFunc": mapping, "FilterMap": mapping, "ReduceFunc": reducing,
	"Job.Wire": connecting, "Job.WireMap": connecting, "Job.WireReduce": connecting, "Job.Share": connecting,
}

func (c *checker) entries() (all []entry) {
	for _, worker := range c.workers() {
		c.noteFields(worker)
		side := mapping
		if !isWork(methodOf(worker, "Map")) {
			side = reducing
		} else if isWork(methodOf(worker, "Reduce")) {
			side = either
		}
		for _, e := range []entry{
			{name: "Map", phase: mapping}, {name: "Reduce", phase: reducing},
			{name: "Setup", phase: side}, {name: "Flush", phase: side}, {name: "Lookup", phase: lookingUp},
		} {
			// Only a batch mapper's Map takes what Lookup found.
			m := methodOf(worker, "Map")
			if e.name == "Lookup" && (!isWork(m) || m.Signature().Params().Len() < 3) {
				continue
			}
			if e.method = methodOf(worker, e.name); e.method != nil {
				e.name, e.pos = worker.Name()+"."+e.name, worker.Pos()
				c.noteEmit(e.method.Signature())
				all = append(all, e)
			}
		}
	}
	for _, file := range c.files {
		for cur, call := range each[*ast.CallExpr](file) {
			all = append(all, c.functionsGiven(cur, call)...)
		}
	}
	return all
}

func (c *checker) functionsGiven(cur cursor, call *ast.CallExpr) (all []entry) {
	name, ours := strings.CutPrefix(c.calleeName(call), mapreducePkg+".")
	if !ours && name != mapreducePkg+"/format.Lines" {
		return nil
	}
	side := phases[name]
	for i, arg := range call.Args {
		if signature, ok := c.TypesInfo.TypeOf(arg).Underlying().(*types.Signature); ok {
			c.noteEmit(signature)
			all = append(all, entry{name: "the function given to " + c.callee(call).Name(), phase: side, arg: cur.ChildAt(edge.CallExpr_Args, i)})
		}
	}
	return all
}

// workers are the package's types that have the Map of a mapper or the Reduce of a reducer.
func (c *checker) workers() (all []*types.TypeName) {
	for _, file := range c.files {
		for _, spec := range each[*ast.TypeSpec](file) {
			t, ok := c.TypesInfo.Defs[spec.Name].(*types.TypeName)
			if ok && !t.IsAlias() && (isWork(methodOf(t, "Map")) || isWork(methodOf(t, "Reduce"))) {
				all = append(all, t)
			}
		}
	}
	return all
}

// noteFields notes the fields of a worker that keep what the job's declaration gave them.
func (c *checker) noteFields(worker *types.TypeName) {
	s := structOf(worker.Type())
	for i := 0; s != nil && i < s.NumFields(); i++ {
		if tag, injected := reflect.StructTag(s.Tag(i)).Lookup("inject"); !injected || tag == "-" {
			c.settings[s.Field(i)] = true
		}
	}
}

func methodOf(t *types.TypeName, name string) *types.Func {
	obj, _, _ := types.LookupFieldOrMethod(t.Type(), true, t.Pkg(), name)
	method, _ := origin(obj).(*types.Func)
	return method
}

func isWork(method *types.Func) bool {
	return method != nil && method.Signature().Params().Len() >= 2 && emitOf(method.Signature()) != nil
}

// emitOf gives the last parameter of a func(..., func(K, V)) error.
func emitOf(s *types.Signature) *types.Var {
	if s.Params().Len() == 0 || s.Results().Len() != 1 || typeName(s.Results().At(0).Type()) != "error" {
		return nil
	}
	last := s.Params().At(s.Params().Len() - 1)
	if emit, ok := last.Type().Underlying().(*types.Signature); ok && emit.Params().Len() == 2 && emit.Results().Len() == 0 {
		return last
	}
	return nil
}

func (c *checker) noteEmit(s *types.Signature) {
	if emit := emitOf(s); emit != nil {
		c.emits[emit.Origin()] = true
	}
}

func (c *checker) checkEntries(entries []entry) {
	found := make([][]finding, len(entries))
	for i, e := range entries {
		if e.method != nil {
			found[i] = c.reach(&body{refs: []ref{{e.method, e.pos}}})
		} else {
			found[i] = c.reach(c.scan(e.arg))
			for _, function := range c.functionsAt(e.arg) {
				found[i] = append(found[i], c.capturedWrites(function)...)
			}
		}
	}
	read, written := map[string]string{}, map[string]bool{} // by reducers
	for i, e := range entries {
		for _, f := range found[i] {
			if e.phase == reducing && f.Kind == globalRead {
				read[f.Variable] = e.name
			} else if e.phase == reducing && f.Kind == lockedWrite {
				written[f.Variable] = true
			}
		}
	}
	for i, e := range entries {
		for _, f := range found[i] {
			// A cache is written by whoever reads it.
			if reducer := read[f.Variable]; e.phase == mapping && f.Kind != globalRead && reducer != "" && !written[f.Variable] {
				f.Kind, f.Text = fault, "writes the package variable "+short(f.Variable)+", which "+reducer+
					" reads, but on a cluster that runs in another process: emit what the reducer needs"
			}
			if slices.Contains(reportedIn(e.phase), f.Kind) {
				c.report(f.pos, "%s %s", e.name, f.describe())
			}
		}
		if decl, ok := c.funcs[e.method]; ok && e.phase == lookingUp {
			c.checkLookup(e, decl)
		}
	}
}

func reportedIn(p phase) []kind {
	switch p {
	case connecting:
		return []kind{outside}
	case lookingUp:
		return []kind{outside, varies, fault, outWrite}
	default:
		return []kind{outside, varies, fault}
	}
}

// functionsAt gives the function literals that an expression may stand for: itself,
// the value of a variable, or what a function of this package returns.
func (c *checker) functionsAt(cur cursor) (literals []cursor) {
	candidates := append([]cursor{cur}, c.values[c.object(cur.Node())]...)
	if call, ok := cur.Node().(*ast.CallExpr); ok {
		if f, ok := c.callee(call).(*types.Func); ok && c.funcs[f].Valid() {
			for ret := range each[*ast.ReturnStmt](c.funcs[f]) {
				candidates = slices.AppendSeq(candidates, ret.Children())
			}
		}
	}
	for _, candidate := range candidates {
		if _, ok := candidate.Node().(*ast.FuncLit); ok {
			literals = append(literals, candidate)
		}
	}
	return literals
}
