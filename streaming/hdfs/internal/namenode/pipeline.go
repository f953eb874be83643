package namenode

import (
	"fmt"
	"maps"
	"net"
	"slices"
	"sync"
	"time"
)

// exclusionTime is how long a DataNode that failed gets no blocks. It is about how
// long a NameNode takes to notice that one has died.
const exclusionTime = 10 * time.Minute

// pipelines knows where each open file's last block is going, and which DataNodes to avoid.
type pipelines struct {
	mu       sync.Mutex
	open     map[uint64][]message // each a DatanodeInfoProto, by the file's id
	excluded map[string]exclusion // by address
}

type exclusion struct {
	node  message
	since time.Time
}

// Writing notes that a file is being written, until done is called.
func (c *Client) Writing(fileID uint64) (done func()) {
	p := &c.pipelines
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.open == nil {
		p.open, p.excluded = map[uint64][]message{}, map[string]exclusion{}
	}
	p.open[fileID] = nil
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.open, fileID)
	}
}

func (p *pipelines) anyOpen() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.open) > 0
}

// addBlock passes on the library's request for a block, less the excluded DataNodes.
func (c *Client) addBlock(request message) (answer, error) {
	const excludeNodes, fileID = 4, 5
	p := &c.pipelines
	p.mu.Lock()
	maps.DeleteFunc(p.excluded, func(_ string, e exclusion) bool { return time.Since(e.since) > exclusionTime })
	for _, e := range p.excluded {
		request = request.withBytes(excludeNodes, e.node)
	}
	p.mu.Unlock()
	a, err := c.insist("addBlock", request)
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, open := p.open[request.number(fileID)]; open {
		p.open[request.number(fileID)] = a.body.get(1).all(locatedNodes)
	}
	return a, err
}

// Pipeline gives the addresses of the DataNodes that a file's last block was to go to.
func (c *Client) Pipeline(fileID uint64) (addresses []string) {
	p := &c.pipelines
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, node := range p.open[fileID] {
		addresses = append(addresses, c.address(node))
	}
	return addresses
}

// Exclude keeps new blocks from a DataNode of a file's Pipeline.
func (c *Client) Exclude(fileID uint64, address string) {
	p := &c.pipelines
	p.mu.Lock()
	defer p.mu.Unlock()
	if i := slices.IndexFunc(p.open[fileID], func(node message) bool { return c.address(node) == address }); i >= 0 {
		p.excluded[address] = exclusion{p.open[fileID][i], time.Now()}
	}
}

// Readmit ends all exclusions.
func (c *Client) Readmit() {
	p := &c.pipelines
	p.mu.Lock()
	defer p.mu.Unlock()
	clear(p.excluded)
}

func (c *Client) address(node message) string {
	id := node.get(1)
	host := id.text(nodeIP)
	if c.ByHostName {
		host = id.text(nodeHost)
	}
	return net.JoinHostPort(host, fmt.Sprint(id.number(nodePort)))
}
