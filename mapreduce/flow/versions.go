package flow

import (
	"fmt"
	"sync"
)

// versions keeps the jobs of one run from reading different versions of an input,
// whose results would then be combined as if they belonged together.
type versions struct {
	mu   sync.Mutex
	seen map[string]*version
}

type version struct {
	state           string
	first           *node
	shared, changed bool
}

// note records that n found the file or list of files name in that state.
func (vs *versions) note(n *node, name, state string) error {
	if !n.isJob() {
		return nil // it may write what it reads
	}
	vs.mu.Lock()
	defer vs.mu.Unlock()
	v := vs.seen[name]
	if v == nil {
		v = &version{state: state, first: n}
		vs.seen[name] = v
	}
	if v.shared, v.changed = v.shared || n != v.first, v.changed || state != v.state; v.shared && v.changed {
		return fmt.Errorf("%s changed while several steps were reading it, so their results may not agree: run the flow again", name)
	}
	return nil
}
