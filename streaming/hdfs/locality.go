package hdfs

import (
	"context"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"

	gohdfs "github.com/colinmarc/hdfs/v2"

	"github.com/sluice/sluice/streaming/hdfs/internal/namenode"
)

// Block is a stretch of a file, and the hosts that have a copy of it.
type Block struct {
	Start, End int64
	Hosts      []string
}

// Blocks lists the blocks of a file, in order.
func (s *Storage) Blocks(ctx context.Context, name string) ([]Block, error) {
	svc, path, err := s.locate(name)
	if err != nil {
		return nil, pathError("locate", name, err)
	}
	located, err := call(ctx, svc, func(*gohdfs.Client) ([]namenode.Block, error) { return svc.names.Blocks(path) })
	var blocks []Block
	for _, b := range located {
		blocks = append(blocks, Block(b))
	}
	return blocks, pathError("locate", name, err)
}

// BytesRead says how much has come from DataNodes, checksums included, and how much
// of that from this machine's own.
func (s *Storage) BytesRead() (all, ownNode int64) {
	ownNode = s.received.own.Load()
	return ownNode + s.received.other.Load(), ownNode
}

type received struct{ own, other atomic.Int64 }

// from gives the count of the bytes that come from peer.
func (r *received) from(peer net.Addr) *atomic.Int64 {
	if tcp, ok := peer.(*net.TCPAddr); ok && ownAddresses()[tcp.IP.String()] {
		return &r.own
	}
	return &r.other
}

// ownAddresses are those of the interfaces and, in a container, of the name by which YARN knows its node.
var ownAddresses = sync.OnceValue(func() map[string]bool {
	own := map[string]bool{}
	interfaces, _ := net.InterfaceAddrs() // a failure spoils only the count
	for _, address := range interfaces {
		if network, ok := address.(*net.IPNet); ok {
			own[network.IP.String()] = true
		}
	}
	if host := os.Getenv("NM_HOST"); host != "" {
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		defer cancel()
		ips, _ := net.DefaultResolver.LookupHost(ctx, host)
		for _, ip := range ips {
			own[ip] = true
		}
	}
	return own
})
