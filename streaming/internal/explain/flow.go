package explain

import (
	"fmt"
	"strings"

	"github.com/sluice/sluice/internal/jobdef/graph"
)

// FlowText lists a flow's steps with what each needs, then the wiring of each.
func FlowText(g graph.Graph) string {
	var b strings.Builder
	fmt.Fprintf(&b, "flow %s\n\n", g.Name)
	for _, s := range g.Steps {
		fmt.Fprintf(&b, "%s (%s)\n", s.Name, strings.Join(append([]string{s.What}, s.Notes...), "; "))
		for i, e := range s.Needs {
			fork, _ := forks(i, len(s.Needs))
			fmt.Fprintf(&b, "%s%s ← %s\n", fork, e.Why, e.From)
		}
	}
	for _, s := range g.Steps {
		if s.Wiring != nil {
			_, rest, _ := strings.Cut(Text(s.Wiring), "\n")
			fmt.Fprintf(&b, "\n── step %s\n%s", s.Name, rest)
		}
	}
	return b.String()
}

// FlowMermaid draws a flow's steps and edges.
func FlowMermaid(g graph.Graph) string {
	var b strings.Builder
	b.WriteString("flowchart LR\n")
	ids := map[string]int{}
	for i, s := range g.Steps {
		ids[s.Name] = i
		fmt.Fprintf(&b, "  s%d[%s]\n", i, label(s.Name, s.What))
	}
	for i, s := range g.Steps {
		for _, e := range s.Needs {
			fmt.Fprintf(&b, "  s%d -->|%s| s%d\n", ids[e.From], label(e.Why), i)
		}
	}
	return b.String()
}
