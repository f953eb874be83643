package explain

import (
	"fmt"
	"strings"

	"github.com/sluice/sluice/di"
	"github.com/sluice/sluice/internal/jobdef"
)

// label quotes lines of text for Mermaid, so that none of it is read as markup.
func label(lines ...string) string {
	var b strings.Builder
	for i, line := range lines {
		if i > 0 {
			b.WriteString("<br>")
		}
		for _, r := range line {
			if r < ' ' || strings.ContainsRune("\"#&<>`*|\\%$", r) {
				fmt.Fprintf(&b, "#%d;", r)
			} else {
				b.WriteRune(r)
			}
		}
	}
	return `"` + b.String() + `"`
}

// Mermaid draws each phase as a graph from its worker to the bindings it needs.
func Mermaid(w *jobdef.Checked) string {
	var b strings.Builder
	b.WriteString("flowchart LR\n")
	for i, tree := range w.Trees {
		g := subgraph{b: &b, root: fmt.Sprintf("w%d", i), ids: map[string]string{}}
		fmt.Fprintf(&b, "  subgraph p%d [%s]\n", i, label(strings.TrimSpace(tree.Phase+" "+tree.Source)))
		fmt.Fprintf(&b, "    %s([%s])\n", g.root, label(strings.TrimPrefix(heading(tree), tree.Phase+": ")))
		g.edges(g.root, tree.Nodes)
		b.WriteString("  end\n")
	}
	for i, binding := range w.Unused {
		fmt.Fprintf(&b, "  u%d[%s]\n", i, label(what(binding), binding.Origin, "unused"))
	}
	return b.String()
}

type subgraph struct {
	b    *strings.Builder
	root string
	ids  map[string]string // by label
}

func (g subgraph) edges(from string, nodes []di.Node) {
	for _, n := range nodes {
		text := label(n.Type.String(), filler(n))
		id, drawn := g.ids[text]
		if !drawn {
			id = fmt.Sprintf("%sb%d", g.root, len(g.ids))
			g.ids[text] = id
			fmt.Fprintf(g.b, "    %s[%s]\n", id, text)
		}
		fmt.Fprintf(g.b, "    %s -->|%s| %s\n", from, label(n.Field), id)
		if !drawn {
			g.edges(id, n.Needs)
		}
	}
}
