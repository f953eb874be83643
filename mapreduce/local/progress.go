package local

import (
	"sync"
	"sync/atomic"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/mapreduce"
)

// progress measures the map phase in bytes read, and the reduce phase in
// partitions done.
type progress struct {
	reduced atomic.Int64

	mu          sync.Mutex
	total, done int64
	reducers    int
	reading     map[*storage.Source]int64 // the size of each
}

func (p *progress) start(total int64, reducers int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.total, p.reducers, p.reading = total, reducers, map[*storage.Source]int64{}
}

// read follows a split until the function that it returns is called.
func (p *progress) read(s *storage.Source, size int64) (finish func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.reading[s] = max(size, 0)
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.done += p.reading[s]
		delete(p.reading, s)
	}
}

func (p *progress) get() mapreduce.Progress {
	p.mu.Lock()
	defer p.mu.Unlock()
	read := p.done
	for s, size := range p.reading {
		read += min(s.BytesRead(), size)
	}
	return mapreduce.Progress{
		Map:    float64(read) / float64(max(p.total, 1)),
		Reduce: float64(p.reduced.Load()) / float64(max(p.reducers, 1)),
	}
}
