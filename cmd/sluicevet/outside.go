package main

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
)

const (
	clockFuncs   = "time.Now time.Since time.Until"
	unixFuncs    = "time.Unix time.UnixMilli time.UnixMicro"
	randomFuncs  = "crypto/rand.Read crypto/rand.Int crypto/rand.Text github.com/google/uuid.New github.com/google/uuid.NewString github.com/google/uuid.NewRandom github.com/google/uuid.NewV7"
	envFuncs     = "os.Getenv os.LookupEnv os.Environ os.ExpandEnv syscall.Getenv"
	machineFuncs = "os.Args os.Hostname os.Getpid os.Getwd os.UserHomeDir os/user.Current"
	readFuncs    = "os.Open os.ReadFile os.ReadDir os.Stat os.DirFS os.OpenRoot io/ioutil.ReadFile io/ioutil.ReadDir path/filepath.Glob path/filepath.Walk path/filepath.WalkDir"
	writeFuncs   = "os.Create os.OpenFile os.WriteFile io/ioutil.WriteFile"
	zoneMethods  = "Format AppendFormat String Date Clock Year Month Day Hour Minute Weekday YearDay ISOWeek AddDate Zone MarshalJSON MarshalText"
)

// outsideUse finds a use of what differs between machines, processes or days.
func (c *checker) outsideUse(use cursor, obj types.Object) []finding {
	if _, isFunc := obj.(*types.Func); !isFunc && !isGlobal(obj) {
		return nil
	}
	name, n := nameOf(obj), use.Node()
	if role(use) == edge.CallExpr_Fun {
		use = use.Parent()
	}
	const zone = "whose zone is that of whichever machine runs the task: use UTC, or inject a *time.Location"
	k, text := varies, ""
	switch {
	case oneOf(name, clockFuncs):
		text = "reads the clock with %s, so tasks, retries and reruns disagree: inject the time, as a Param"
	case oneOf(name, randomFuncs), isGlobalRandom(obj):
		text = "draws unseeded random numbers with %s, so a retried task gives other records: hash the record, or inject a seeded generator"
	case name == "hash/maphash.MakeSeed" && c.runsOncePerProcess(use):
		text = "uses a hash seed from %s, which differs in each process: use a fixed hash, such as hash/fnv"
	case name == specPkg+".Counter.Value":
		name, text = "Value", "reads a counter with %s, which has only this task's share: emit the count, or pass it to a later step with flow.Derive"
	case name == "time.Local" && !isAssigned(use), name == "time.Time.Local", oneOf(name, unixFuncs) && c.showsZone(use, map[types.Object]bool{}):
		k, text = outside, "uses local time from %s, "+zone
	case oneOf(name, envFuncs):
		k, text = outside, "reads the environment with %s, which a cluster does not pass to tasks: inject it, as a Param or a Secret"
	case oneOf(name, machineFuncs), strings.HasPrefix(name, "flag.") && role(use) != edge.ExprStmt_X:
		k, text = outside, "uses %s, which differs in a cluster's tasks: inject it, as a Param or from mapreduce.Task"
	case oneOf(name, readFuncs) && !c.usesTempFiles(use):
		return c.found(outside, n, "reads a local file with %s, which a cluster's machines lack: declare it with Job.File, and inject it", short(name))
	case oneOf(name, writeFuncs) && !c.usesTempFiles(use):
		return c.found(outside, n, "writes a local file with %s, which stays on the task's machine: emit the records, or inject where they go", short(name))
	}
	if text == "" || c.onlyObserved(use) {
		return nil
	}
	return c.found(k, n, text, short(name))
}

// boundData finds a clock or a random number in a string, a number or a time that is
// bound. Unlike a service that tells the time, that is fixed anew by each task or process.
func (c *checker) boundData(cur cursor, call *ast.CallExpr) (found []finding) {
	name, _ := strings.CutPrefix(c.calleeName(call), sluice+"/")
	if !oneOf(name, "di.Bind di.BindName di.Provide di.ProvideName") {
		return nil
	}
	for i, arg := range call.Args {
		t := c.TypesInfo.TypeOf(arg)
		if s, ok := t.Underlying().(*types.Signature); ok && strings.HasPrefix(name, "di.Provide") && s.Results().Len() > 0 {
			t = s.Results().At(0).Type()
		}
		if !is[*types.Basic](t) && !isTime(t) {
			continue
		}
		for _, f := range c.reach(c.scan(cur.ChildAt(edge.CallExpr_Args, i))) {
			if f.Kind == varies {
				f.Kind = outside
				found = append(found, f)
			}
		}
	}
	return found
}

// isTime reports whether t is a struct of package time, or is defined as one.
func isTime(t types.Type) bool {
	s, ok := t.Underlying().(*types.Struct)
	return ok && s.NumFields() > 0 && s.Field(0).Pkg().Path() == "time"
}

func isGlobalRandom(obj types.Object) bool {
	f, ok := obj.(*types.Func)
	return ok && f.Pkg() != nil && oneOf(f.Pkg().Path(), "math/rand math/rand/v2") && f.Signature().Recv() == nil &&
		!hasPrefix(f.Name(), "New", "Seed")
}

// runsOncePerProcess reports whether cur sets a package variable.
func (c *checker) runsOncePerProcess(cur cursor) bool {
	_, inFunc := declaration(cur).Node().(*ast.FuncDecl)
	return !inFunc || isGlobal(c.destination(cur))
}

func (c *checker) usesTempFiles(cur cursor) bool {
	return c.calls(declaration(cur), "os.CreateTemp", "os.MkdirTemp", "os.TempDir")
}

// showsZone reports whether the time at cur is asked something that depends on its zone.
func (c *checker) showsZone(cur cursor, seen map[types.Object]bool) bool {
	if call, ok := methodCall(cur); ok {
		method := cur.Parent().Node().(*ast.SelectorExpr).Sel.Name
		return oneOf(method, zoneMethods) && !c.onlyObserved(call) || oneOf(method, "Add Truncate Round") && c.showsZone(call, seen)
	}
	uses := c.usesOfResult(cur, seen)
	// After t = t.UTC(), t is another time.
	return !slices.ContainsFunc(uses, isAssigned) && slices.ContainsFunc(uses, func(use cursor) bool { return c.showsZone(use, seen) })
}

// usesOfResult gives the later uses of the variable that cur is stored in, or the
// calls of the function that returns it.
func (c *checker) usesOfResult(cur cursor, seen map[types.Object]bool) (uses []cursor) {
	obj := c.destination(cur)
	if role(cur) == edge.ReturnStmt_Results {
		for function := range cur.Enclosing((*ast.FuncDecl)(nil), (*ast.FuncLit)(nil)) {
			if decl, ok := function.Node().(*ast.FuncDecl); ok {
				obj = c.object(decl.Name)
			}
			break
		}
	}
	if obj == nil || seen[obj] {
		return nil
	}
	seen[obj] = true
	for _, use := range c.uses[obj] {
		_, isFunc := obj.(*types.Func)
		switch {
		case isFunc && role(use) == edge.CallExpr_Fun:
			uses = append(uses, use.Parent())
		case isFunc, within(use.Node(), cur.Parent().Node()), isLocal(obj) && use.Node().Pos() < cur.Node().Pos():
		default:
			uses = append(uses, use)
		}
	}
	return uses
}
