package export

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/jobdef/graph"
)

// shippedProgram is the copy of the binary that Oozie sends to the node of each action.
const shippedProgram = "sluice-program"

// The names of control nodes start with _, as no step's can.
const workflowXML = `<?xml version="1.0" encoding="UTF-8"?>
<?sluice %s?>
<workflow-app xmlns="uri:oozie:workflow:1.0" name="%s">
  <parameters>
    <property><name>resourceManager</name></property>
    <property><name>nameNode</name></property>%s
  </parameters>
  <global>
    <resource-manager>${resourceManager}</resource-manager>
    <name-node>${nameNode}</name-node>
  </global>
  <start to="%s"/>
%s  <kill name="_fail">
    <message>${wf:lastErrorNode()}: ${wf:errorMessage(wf:lastErrorNode())}</message>
  </kill>
  <end name="_end"/>
</workflow-app>
`

const actionXML = `  <action name="%s"%s>
    <shell xmlns="uri:oozie:shell-action:1.0">
      <exec>sh</exec>
      <argument>step.sh</argument>
      <argument>%s</argument>%s
      <file>step.sh</file>
    </shell>
    <ok to="%s"/>
    <error to="_fail"/>
  </action>
`

type workflow struct {
	before map[string]map[string]bool // for each step, all that end before it starts
	names  map[string]string          // of each step's action
	extra  string                     // the elements that every action has
	nodes  []string                   // last first
	forks  int
}

// Oozie gives a workflow application.
func Oozie(f Flow) (Files, error) {
	w := &workflow{before: map[string]map[string]bool{}, names: map[string]string{}}
	for _, s := range f.Steps {
		w.before[s.Name] = map[string]bool{}
		for _, needed := range needs(s) {
			maps.Copy(w.before[s.Name], w.before[needed])
			w.before[s.Name][needed] = true
		}
		name := strings.ReplaceAll(s.Name, ".", "_") // Oozie allows no dot
		for slices.Contains(slices.Collect(maps.Values(w.names)), name) {
			name += "_"
		}
		w.names[s.Name] = name
	}
	files, parameters := Files{"step.sh": f.script(f.Program)}, ""
	if f.Partition != "" {
		parameters = "\n    <property><name>partition</name><value>" + f.Partition + "</value></property>"
		w.extra = "\n      <argument>${partition}</argument>"
	}
	if f.Program == "" {
		binary, err := os.ReadFile(f.Binary)
		if err != nil {
			return nil, err
		}
		files["step.sh"], files[shippedProgram] = f.script("./"+shippedProgram), string(binary)
		w.extra += "\n      <file>" + shippedProgram + "</file>"
	}
	start := w.add(f.Steps, "_end")
	slices.Reverse(w.nodes)
	// The mark is no comment, since that could not hold a name with two hyphens.
	files["workflow.xml"] = fmt.Sprintf(workflowXML, f.mark(), f.Name, parameters, start, strings.Join(w.nodes, ""))
	return files, nil
}

// add writes the nodes that run steps and then go to next, and gives the first.
// Oozie's forks must nest, so the graph is cut into parts that run side by side or in turn.
func (w *workflow) add(steps []graph.Step, next string) (first string) {
	if len(steps) == 1 {
		s, retry := steps[0], ""
		if s.Retries > 0 {
			retry = fmt.Sprintf(` retry-max="%d" retry-interval="%d" retry-policy="exponential"`, s.Retries, (s.Backoff+time.Minute-1)/time.Minute)
		}
		w.nodes = append(w.nodes, fmt.Sprintf(actionXML, w.names[s.Name], retry, s.Name, w.extra, next))
		return w.names[s.Name]
	}
	parts := w.apart(steps)
	if len(parts) == 1 {
		early, late := w.inTurn(steps)
		return w.add(early, w.add(late, next))
	}
	w.forks++
	fork, join, paths := fmt.Sprint("_fork", w.forks), fmt.Sprint("_join", w.forks), ""
	w.nodes = append(w.nodes, fmt.Sprintf("  <join name=%q to=%q/>\n", join, next))
	for _, part := range slices.Backward(parts) {
		paths = fmt.Sprintf("    <path start=%q/>\n", w.add(part, join)) + paths
	}
	w.nodes = append(w.nodes, fmt.Sprintf("  <fork name=%q>\n%s  </fork>\n", fork, paths))
	return fork
}

func (w *workflow) follows(s graph.Step, others []graph.Step) (count int) {
	for _, other := range others {
		if w.before[s.Name][other.Name] {
			count++
		}
	}
	return count
}

// apart divides steps into parts that do not need each other.
func (w *workflow) apart(steps []graph.Step) (parts [][]graph.Step) {
	for _, s := range steps {
		var joined []graph.Step
		parts = slices.DeleteFunc(parts, func(part []graph.Step) bool {
			linked := w.follows(s, part) > 0
			if linked {
				joined = append(joined, part...)
			}
			return linked
		})
		parts = append(parts, append(joined, s))
	}
	return parts
}

// inTurn cuts steps where all the late ones need all the early ones. If there is no
// such place, the early ones are those that can start at once, and the rest wait for them.
func (w *workflow) inTurn(steps []graph.Step) (early, late []graph.Step) {
	for cut := 1; cut < len(steps); cut++ {
		if !slices.ContainsFunc(steps[cut:], func(s graph.Step) bool { return w.follows(s, steps[:cut]) < cut }) {
			return steps[:cut], steps[cut:]
		}
	}
	for _, s := range steps {
		if w.follows(s, steps) == 0 {
			early = append(early, s)
		} else {
			late = append(late, s)
		}
	}
	return early, late
}
