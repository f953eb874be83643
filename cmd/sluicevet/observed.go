package main

import (
	"go/ast"
	"go/types"
	"strings"

	"golang.org/x/tools/go/ast/edge"
)

// onlyObserved reports whether the value at cur reaches nothing but logs, counters
// and timers, and so cannot change a job's output.
func (c *checker) onlyObserved(cur cursor) bool {
	return observer{c, map[types.Object]bool{}}.value(cur)
}

type observer struct {
	*checker
	seen map[types.Object]bool
}

func (o observer) value(cur cursor) bool {
	if v := o.destination(cur); v != nil {
		return o.variable(v)
	}
	parent := cur.Parent()
	switch role(cur) {
	case edge.ParenExpr_X, edge.BinaryExpr_X, edge.BinaryExpr_Y, edge.UnaryExpr_X, edge.StarExpr_X, edge.SelectorExpr_X:
		return o.value(parent)
	case edge.CallExpr_Fun:
		return o.observes(parent.Node().(*ast.CallExpr)) || o.value(parent)
	case edge.CallExpr_Args:
		call := parent.Node().(*ast.CallExpr)
		pure := o.TypesInfo.Types[call.Fun].IsType() || oneOf(o.calleeName(call), "min max") ||
			hasPrefix(o.calleeName(call), "time.", "math.", "strconv.", "fmt.Sprint")
		return o.observes(call) || pure && o.value(parent)
	case edge.IfStmt_Cond:
		stmt := parent.Node().(*ast.IfStmt)
		return stmt.Else == nil && o.block(stmt.Body)
	case edge.AssignStmt_Lhs, edge.IncDecStmt_X, edge.KeyValueExpr_Key:
		return true // not a read
	default:
		return false
	}
}

func (o observer) variable(v types.Object) bool {
	if o.seen[v] {
		return true
	}
	o.seen[v] = true
	// A field that nothing here reads may be part of a record, and a result is read by the caller.
	read := v.Name() == "_"
	for _, use := range o.uses[v] {
		if !o.value(use) {
			return false
		}
		read = read || !isAssigned(use) && role(use) != edge.KeyValueExpr_Key
	}
	variable, ok := v.(*types.Var)
	return ok && read && variable.Kind() != types.ResultVar && (isLocal(v) || !v.Exported())
}

func (o observer) block(block *ast.BlockStmt) bool {
	for _, stmt := range block.List {
		switch stmt := stmt.(type) {
		case *ast.ExprStmt:
			if call, ok := stmt.X.(*ast.CallExpr); !ok || !o.observes(call) {
				return false
			}
		case *ast.AssignStmt:
			if v := o.object(stmt.Lhs[0]); len(stmt.Lhs) > 1 || v == nil || !o.variable(v) {
				return false
			}
		default:
			return false
		}
	}
	return true
}

// observes reports whether a call only logs, measures or waits.
func (c *checker) observes(call *ast.CallExpr) bool {
	name := c.calleeName(call)
	if strings.HasPrefix(name, "fmt.Fprint") {
		return nameOf(c.object(call.Args[0])) == "os.Stderr"
	}
	return hasPrefix(name, "log.", "log/slog.", "go.uber.org/zap", "github.com/rs/zerolog", "github.com/sirupsen/logrus",
		"github.com/prometheus/", "go.opentelemetry.io/", "expvar.", "context.WithDeadline", "context.WithTimeout") ||
		oneOf(name, "println time.Sleep time.After time.NewTimer time.Timer.Reset "+specPkg+".Counter.Add") ||
		strings.Contains(name, ".Set") && strings.HasSuffix(name, "Deadline")
}
