package hadoop

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/files/plan"
	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/hadoop/contract"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/streaming/hdfs"
)

// Only an input format can tell Hadoop where a task should run, and only Java can be one.
//
//go:generate sh -c "javac --release 8 -proc:none -g:none -cp \"$(hadoop classpath)\" java/sluice/Assignments.java"
//go:embed java/sluice/Assignments.class
var assignmentsClass []byte

const (
	assignmentsFormat = "sluice.Assignments"
	jarName           = "sluice-locality.jar" // in the shipDir
	hostsName         = "hosts"               // in the staging folder, where the class looks for it

	// A task is worth its JVM, for the sake of reading on its own node, if it has at
	// least this fraction of a full task's bytes.
	smallTask = 8
	// A split is worth opening a file for if it has this fraction of them.
	smallSplit = 32
)

// placement gives the blocks of the input files whose storage has any, by path.
type placement map[string][]hdfs.Block

// locateInputs asks where the inputs lie, unless tasks have only one place to run.
func (s *submission) locateInputs(ctx context.Context) (placement, error) {
	if s.hadoop.local {
		return nil, nil
	}
	files := slices.Concat(s.Inputs...)
	blocks := make([][]hdfs.Block, len(files))
	err := storage.InParallel(ctx, len(files), func(ctx context.Context, i int) (err error) {
		store, _ := s.FS.For(files[i].Path)
		located, ok := store.(interface {
			Blocks(context.Context, string) ([]hdfs.Block, error)
		})
		// A dry run has yet to make its copies.
		if ok && files[i].Size > 0 && (!s.dry || files[i].Original == "") {
			blocks[i], err = located.Blocks(ctx, files[i].Path)
		}
		return err
	})
	where := placement{}
	for i, f := range files {
		if len(blocks[i]) > 0 {
			where[f.Path] = blocks[i]
		}
	}
	return where, err
}

// spread reports whether some host lacks some block.
func (p placement) spread() bool {
	var first []string
	for _, blocks := range p {
		for _, b := range blocks {
			if first == nil {
				first = b.Hosts
			}
			if !sameHosts(first, b.Hosts) {
				return true
			}
		}
	}
	return false
}

func sameHosts(a, b []string) bool {
	return len(a) == len(b) && !slices.ContainsFunc(a, func(host string) bool { return !slices.Contains(b, host) })
}

// cut divides a whole file at the ends of its blocks, and those that are larger than size evenly.
func (p placement) cut(f storage.File, splitting mapreduce.Splitting, size int64) []storage.Split {
	blocks := p[f.Path]
	if len(blocks) < 2 || blocks[0].End < size/smallSplit || splitting == mapreduce.ByFile || storage.Compressed(f.Path) {
		return storage.Plan([]storage.File{f}, splitting, size)
	}
	var splits []storage.Split
	stride := min(size, blocks[0].End)
	for _, b := range blocks {
		for _, part := range storage.Plan([]storage.File{{Size: min(b.End, f.Size) - b.Start}}, splitting, size) {
			if start := b.Start + part.Start; start < f.Size {
				splits = append(splits, storage.Split{File: f, Start: start, End: start + part.Len(), Stride: stride})
			}
		}
	}
	splits[len(splits)-1].End = math.MaxInt64
	return splits
}

// hosts lists those that hold the most of the splits, or nearly as much, in order of name.
func (p placement) hosts(splits ...storage.Split) (hosts []string) {
	held, most := map[string]int64{}, int64(0)
	for _, s := range splits {
		blocks := p[s.Path]
		first, _ := slices.BinarySearchFunc(blocks, s.Start, func(b hdfs.Block, start int64) int { return int(min(max(b.End-1-start, -1), 1)) })
		for _, b := range blocks[first:] {
			if b.Start >= s.End {
				break
			}
			for _, host := range b.Hosts {
				held[host] += min(b.End, s.End) - max(b.Start, s.Start)
				most = max(most, held[host])
			}
		}
	}
	for host, n := range held {
		if n >= most-most/10 {
			hosts = append(hosts, host)
		}
	}
	slices.Sort(hosts)
	return hosts[:min(len(hosts), 10)] // Hadoop warns of more
}

// share gives each split to the least busy host that holds it, and returns lists of
// splits to pack. What is too little for a task of its own goes in the last.
func (p placement) share(splits []contract.Piece, size int64) (lists [][]contract.Piece) {
	byHost, load := map[string][]contract.Piece{}, map[string]int64{}
	var order []string
	for _, piece := range splits {
		host := ""
		for _, h := range p.hosts(piece.Split) {
			if host == "" || load[h] < load[host] {
				host = h
			}
		}
		if byHost[host] == nil {
			order = append(order, host)
		}
		byHost[host], load[host] = append(byHost[host], piece), load[host]+weight(piece.Split)
	}
	var rest []contract.Piece
	for _, host := range order {
		if load[host] < size/smallTask {
			rest = append(rest, byHost[host]...)
		} else {
			lists = append(lists, byHost[host])
		}
	}
	slices.SortFunc(rest, func(a, b contract.Piece) int { return a.Number - b.Number })
	return append(lists, rest)
}

// runs is share for a job whose output keeps the order of its input: only
// neighbours can be in one list.
func (p placement) runs(splits []contract.Piece, size int64) (lists [][]contract.Piece) {
	var common []string // the hosts that hold all of the last list
	var load int64
	for _, piece := range splits {
		hosts, w := p.hosts(piece.Split), weight(piece.Split)
		both := slices.DeleteFunc(slices.Clone(common), func(host string) bool { return !slices.Contains(hosts, host) })
		switch large := w >= size/smallTask; {
		case lists == nil || large && len(both) == 0 && load >= size/smallTask && len(hosts)+len(common) > 0:
			lists, common, load = append(lists, nil), hosts, 0
		case large && len(both) == 0:
			common = hosts
		case large:
			common = both
		}
		lists[len(lists)-1], load = append(lists[len(lists)-1], piece), load+w
	}
	return lists
}

// splits is Plan.Splits that cuts where the hosts change.
func (s *submission) splits(where placement, size int64) (splits []plan.Split) {
	if !where.spread() || s.Options.Sample > 0 || s.Job.Trial > 0 { // a sample must be the same on every engine
		return s.Splits(size)
	}
	for source, files := range s.Inputs {
		for _, f := range files {
			for _, split := range where.cut(f, s.Job.Sources[source].Splitting, size) {
				splits = append(splits, plan.Split{Split: split, From: source})
			}
		}
	}
	return splits
}

// askForHosts has each map task run where most of its bytes lie.
func (s *submission) askForHosts(ctx context.Context, where placement, staging string) error {
	var lines strings.Builder
	for _, a := range s.manifest.Assignments {
		splits := make([]storage.Split, len(a.Pieces))
		for i, piece := range a.Pieces {
			splits[i] = piece.Split
		}
		lines.WriteString(strings.Join(where.hosts(splits...), ",") + "\n")
	}
	if _, err := storage.WriteFile(ctx, s.FS, storage.Join(staging, hostsName), strings.NewReader(lines.String())); err != nil {
		return err
	}
	var jar bytes.Buffer
	archive := zip.NewWriter(&jar)
	class, err := archive.Create("sluice/Assignments.class")
	if err == nil {
		_, err = class.Write(assignmentsClass)
	}
	if err := cmp.Or(err, archive.Close()); err != nil {
		return err
	}
	s.located = true
	return os.WriteFile(filepath.Join(s.ship.dir, jarName), jar.Bytes(), 0o600)
}
