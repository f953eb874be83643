package worker

import (
	"context"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/hadoop/contract"
)

// lineCounts is storage.LineCounts for tasks in different processes. Each count
// is the name of an empty folder, so that one listing gives them all.
type lineCounts struct {
	ctx context.Context
	fs  storage.Mux
	dir string
}

// Sum starts with the stretch before its task's own, and goes on at random, so
// that tasks seldom count the same one and none waits for another.
func (c lineCounts) Sum(path string, size int64, n int, count func(int) (int64, error)) (int64, error) {
	dir := storage.Join(c.dir, fmt.Sprintf("%x-%d", sha256.Sum256([]byte(path)), size))
	known := map[int]int64{}
	for _, i := range append([]int{n - 1}, rand.Perm(n)...) {
		if _, ok := known[i]; ok || i < 0 {
			continue
		}
		names, err := contract.Names(c.ctx, c.fs, dir)
		if err != nil {
			return 0, err
		}
		for _, name := range names {
			var stretch int
			var lines int64
			if _, err := fmt.Sscanf(name, "%d-%d", &stretch, &lines); err == nil {
				known[stretch] = lines
			}
		}
		if _, ok := known[i]; ok {
			continue
		}
		if known[i], err = count(i); err != nil {
			return 0, err
		}
		_ = c.fs.MkdirAll(c.ctx, storage.Join(dir, fmt.Sprintf("%d-%d", i, known[i]))) // at worst another task counts again
	}
	var sum int64
	for i := range n {
		sum += known[i]
	}
	return sum, nil
}
