package main

import "go/ast"

// checkFlows reports a flow that is given to an engine. The compiler lets that pass,
// since a flow must be an AnyJob for streaming.Main to take it beside jobs.
func (c *checker) checkFlows() {
	for _, file := range c.files {
		for _, call := range each[*ast.CallExpr](file) {
			if f := c.callee(call); f == nil || f.Name() != "Run" || len(call.Args) != 3 {
				continue
			}
			if typeName(c.TypesInfo.TypeOf(call.Args[1])) == mapreducePkg+"/flow.Flow" && typeName(c.TypesInfo.TypeOf(call.Args[2])) == mapreducePkg+".Options" {
				c.report(call.Args[1].Pos(), "an engine runs one job, not a flow: call the flow's own Run, and give that the engine")
			}
		}
	}
}
