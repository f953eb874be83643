package flow_test

import (
	"context"
	"errors"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/flow"
	"github.com/sluice/sluice/mapreduce/format"
	"github.com/sluice/sluice/mapreduce/local"
	"github.com/sluice/sluice/mapreduce/mrtest"
)

type refusal struct{ Line string }

type tally = mapreduce.Pair[string, int]

var refusals = mapreduce.To("rejects", format.CSV[refusal]())

// sifter counts each line under its day, and rejects those that start with "!".
type sifter struct {
	DT      string                 `inject:""`
	Rejects mapreduce.Out[refusal] `inject:""`
}

func (s *sifter) Map(line string, emit func(string, int)) error {
	switch {
	case line == "fail":
		return errors.New("told to fail")
	case line[0] == '!':
		s.Rejects(refusal{line})
	default:
		emit(s.DT+line, 1)
	}
	return nil
}

func sift() *mapreduce.Job[string, string, int, string, int] {
	return mapreduce.Aggregate("sift", &sifter{}, mapreduce.Add[int]).Also(refusals)
}

var refusalCounter = mapreduce.MapFunc(func(r refusal, emit func(string, int)) error { emit(r.Line, 1); return nil })

func nightly() *flow.Flow {
	f := flow.New("nightly")
	kept := flow.Job(f, sift()).Named("kept")
	flow.Job(f, mapreduce.MapOnly("audit", refusalCounter), flow.Out(kept, refusals))
	return f
}

// site is a folder with the input "in" and the output "out".
type site struct {
	*testing.T
	dir string
}

// newSite takes names and texts in turn. A name that ends in a slash is a folder.
func newSite(t *testing.T, files ...string) site {
	s := site{t, filepath.ToSlash(t.TempDir())}
	s.put(files...)
	return s
}

func (s site) put(files ...string) {
	for ; len(files) > 0; files = files[2:] {
		name := s.dir + "/" + files[0]
		require.NoError(s, os.MkdirAll(filepath.Dir(name), 0o777))
		if !strings.HasSuffix(name, "/") {
			require.NoError(s, os.WriteFile(name, []byte(files[1]), 0o666))
		}
	}
}

// tables gives the text of each folder of the output that has _SUCCESS.
func (s site) tables() map[string]string {
	texts := map[string]string{}
	_ = fs.WalkDir(os.DirFS(s.dir+"/out"), ".", func(name string, _ fs.DirEntry, _ error) error {
		if dir, ok := strings.CutSuffix(name, "/_SUCCESS"); ok && name[0] != '_' {
			texts[dir] = ""
			parts, _ := filepath.Glob(s.dir + "/out/" + dir + "/part-*")
			for _, part := range parts {
				text, err := os.ReadFile(part)
				require.NoError(s, err)
				texts[dir] += strings.Join(strings.Fields(string(text)), " ")
			}
		}
		return nil
	})
	return texts
}

func (s site) options(partition string) mapreduce.Options {
	return mapreduce.Options{Input: []string{s.dir + "/in"}, Output: s.dir + "/out", Partition: partition}
}

// run gives the steps that ran.
func (s site) run(f *flow.Flow, partition string) (ran []string, err error) {
	statuses, err := f.Run(s.Context(), local.Engine{}, flow.Options{Options: s.options(partition)})
	for _, status := range statuses {
		if status.Outcome == flow.Succeeded {
			ran = append(ran, strings.TrimSpace(status.Name+" "+status.Partition))
		}
	}
	return ran, err
}

func (s site) expect(f *flow.Flow, partition string, want ...string) {
	s.Helper()
	ran, err := s.run(f, partition)
	require.NoError(s, err)
	assert.Equal(s, want, ran)
}

func TestABackfillDoesOnlyTheDaysThatChanged(t *testing.T) {
	const days = "dt=20270131..20270202"
	s := newSite(t, "in/dt=20270131/hour=1/a", "a\n", "in/dt=20270201/b", "!b\n", "in/dt=20270202/", "", "in/dt=20270203/c", "fail\n")
	_, err := s.run(nightly(), days)
	require.NoError(t, err)
	want := map[string]string{
		"kept/dt=20270131": "20270131a 1", "rejects/dt=20270131": "Line", "audit/dt=20270131": "",
		"kept/dt=20270201": "", "rejects/dt=20270201": "LineLine !b", "audit/dt=20270201": "!b 1",
		"kept/dt=20270202": "", "rejects/dt=20270202": "Line", "audit/dt=20270202": "",
	}
	assert.Equal(t, want, s.tables())
	assert.FileExists(t, s.dir+"/out/_flow/dt=20270201/_SUCCESS")
	s.expect(nightly(), days)

	s.put("in/dt=20270201/b", "b\n")
	s.expect(nightly(), days, "kept dt=20270201", "audit dt=20270201")
	want["kept/dt=20270201"], want["rejects/dt=20270201"], want["audit/dt=20270201"] = "20270201b 1", "Line", ""
	assert.Equal(t, want, s.tables())

	require.NoError(t, os.RemoveAll(s.dir+"/out/rejects/dt=20270131"))
	s.expect(nightly(), days, "kept dt=20270131", "audit dt=20270131")
}

func TestADayThatFailsLeavesTheOthersToRun(t *testing.T) {
	s := newSite(t, "in/dt=2027-01-01/a", "fail\n", "in/dt=2027-01-03/a", "a\n")
	result, err := local.Engine{}.Run(t.Context(), sift(), s.options("dt=2027-01-01..2027-01-03"))
	require.Error(t, err)
	require.Len(t, result.Partitions, 3)
	assert.ErrorContains(t, result.Partitions[0].Err, "told to fail")
	assert.ErrorContains(t, result.Partitions[1].Err, "it has no folder dt=2027-01-02")
	assert.Equal(t, map[string]string{"sift/dt=2027-01-03": "2027-01-03a 1", "rejects/dt=2027-01-03": "Line"}, s.tables())
}

func TestRunsOnDifferentPartitionsOverlap(t *testing.T) {
	s := newSite(t, "in/dt=1/a", "a\n", "in/dt=2/a", "a\n")
	var both, runs sync.WaitGroup
	both.Add(2)
	for _, day := range []string{"dt=1", "dt=2"} {
		f := nightly()
		flow.Func(f, "meet", func(context.Context, *struct{}) error { both.Done(); both.Wait(); return nil })
		runs.Go(func() { _, err := s.run(f, day); assert.NoError(t, err) })
	}
	runs.Wait()
	assert.Len(t, s.tables(), 8)
}

func TestPartitionsThatAreRefused(t *testing.T) {
	for want, c := range map[string]struct {
		partition, input string
		files            []string
	}{
		"it has no folder dt=2":      {"dt=2", "in", nil},
		"it has no folder dt=3":      {"dt=3", "in/dt=*/a", nil},
		"it has no folder dt=4":      {"dt=4", "in/dt=1", nil},
		"no input has folders named": {"dt=1", "flat", []string{"flat/a", "a\n"}},
		"lies in no dt= folder":      {"dt=1", "in", []string{"in/stray", "a\n"}},
		"no job wrote it":            {"dt=1", "in", []string{"out/rejects/dt=1/mine", "", "out/_flow/", ""}},
		"holds part-00000":           {"dt=1", "in", []string{"out/rejects/part-00000", "", "out/_flow/", ""}},
		"holds hour=1":               {"dt=1", "in", []string{"out/rejects/hour=1/", "", "out/_flow/", ""}},
		"want NAME=VALUE":            {"dt=../x", "in", nil},
		"a range goes from":          {"dt=2027-01-02..2027-01-01", "in", nil},
	} {
		s := newSite(t, append(c.files, "in/dt=1/a", "a\n")...)
		opts := s.options(c.partition)
		opts.Input = []string{s.dir + "/" + c.input}
		_, err := local.Engine{}.Run(t.Context(), sift(), opts)
		assert.ErrorContains(t, err, want)
		_, err = nightly().Run(t.Context(), local.Engine{}, flow.Options{Options: opts})
		assert.ErrorContains(t, err, want)
		assert.Empty(t, s.tables(), want)
	}
}

func TestWholeAndPartitionedRunsDoNotShareAnOutput(t *testing.T) {
	job := func() *mapreduce.Job[string, string, int, string, int] { return sift().Param("dt", "all", "") }
	for _, order := range [][2]string{{"", "dt=1"}, {"dt=1", ""}} {
		for _, isFlow := range []bool{false, true} {
			s := newSite(t, "in/dt=1/a", "a\n")
			run := func(partition string) (err error) {
				opts, f := s.options(partition), flow.New("f")
				if opts.Overwrite = true; isFlow {
					flow.Job(f, job())
					_, err = f.Run(t.Context(), local.Engine{}, flow.Options{Options: opts})
				} else {
					_, err = local.Engine{}.Run(t.Context(), job(), opts)
				}
				return err
			}
			require.NoError(t, run(order[0]))
			assert.ErrorContains(t, run(order[1]), "another folder", order)
			assert.DirExists(t, s.dir+"/out/rejects/"+order[0])
		}
	}
}

type echoer struct{}

func (echoer) Lookup(_ context.Context, batch []tally) ([]int, error) {
	return make([]int, len(batch)), nil
}

func (echoer) Map(p tally, _ int, emit func(string, int)) error {
	emit("!"+p.Key[1:], p.Value)
	return nil
}

type rejectReader struct {
	Rejects mapreduce.File `inject:""`
}

func (r *rejectReader) Map(p tally, emit func(string, int)) error {
	for rec, err := range mapreduce.Records(r.Rejects, format.CSV[refusal]()) {
		if emit(rec.Line, p.Value); err != nil {
			return err
		}
	}
	return nil
}

func TestStepsReadNamedOutputsAndShortJobs(t *testing.T) {
	rows := mapreduce.ReduceFunc(func(key string, rows iter.Seq[mapreduce.Joined[int, int]], emit func(string, int)) error {
		for range rows {
			emit(key, 1)
		}
		return nil
	})
	same := mapreduce.MapFunc(func(p tally, emit func(string, int)) error { emit(p.Key, p.Value); return nil })
	for _, partition := range []string{"", "dt=1"} {
		f := flow.New("f")
		kept := flow.Job(f, sift().Param("dt", "1", ""))
		rejects := flow.Out(kept, refusals)
		top := flow.Job(f, mapreduce.Top("top", 2, same), kept)
		left, right := flow.From(top, mapreduce.Batch(2, 2, echoer{})), flow.From(rejects, refusalCounter)
		flow.Job(f, mapreduce.InnerJoin("inner", rows, left, right))
		flow.Job(f, mapreduce.OuterJoin("outer", rows, left, right))
		flow.Job(f, mapreduce.Aggregate("side", &rejectReader{}, mapreduce.Add[int]).File("rejects", ""), top).File("rejects", rejects)
		asCSV := flow.Job(f, mapreduce.MapOnly("csv", same).Output(format.CSV[tally]()), top)
		loop := flow.Repeat(f, mapreduce.MapOnly("loop", same), top, 2, nil)
		flow.Job(f, mapreduce.Aggregate("mixed", same, mapreduce.Add[int]), asCSV, loop)
		s := newSite(t, "in/dt=1/a", "a\nb\nc\n!b\n!c\n")
		_, err := s.run(f, partition)
		require.NoError(t, err)
		for step, want := range map[string]string{"inner": "!b 1", "outer": "!a 1 !b 1 !c 1", "side": "!b 2 !c 2", "mixed": "1a 2 1b 2"} {
			assert.Equal(t, want, s.tables()[strings.TrimSuffix(step+"/"+partition, "/")], step)
		}
		s.expect(f, partition)
	}
}

func TestFaultsThatStopAFlowAtTheStart(t *testing.T) {
	day := mapreduce.Required[string]{}
	for want, add := range map[string]func(*flow.Flow, *flow.Step[tally]){
		"needs a folder that step Rejects": func(f *flow.Flow, _ *flow.Step[tally]) { flow.Command(f, "Rejects", "true") },
		"has no output of that name": func(_ *flow.Flow, s *flow.Step[tally]) {
			flow.Out(s, mapreduce.To("rejects", format.CSV[tally]()))
		},
		"which has no settings":      func(_ *flow.Flow, s *flow.Step[tally]) { flow.Out(s, refusals).Always() },
		"given the parameter spare,": func(_ *flow.Flow, s *flow.Step[tally]) { s.Set("spare", 1) },
		"given the side file extra,": func(f *flow.Flow, s *flow.Step[tally]) { s.File("extra", flow.Command(f, "c", "true")) },
		"job sift needs -dt":         func(*flow.Flow, *flow.Step[tally]) {},
		"flow f needs -day": func(f *flow.Flow, s *flow.Step[tally]) {
			flow.Command(f.Param("day", day, ""), "c", "echo", f.Arg("day"))
		},
		"job fn needs -day": func(f *flow.Flow, _ *flow.Step[tally]) {
			flow.Func(f.Param("day", day, ""), "fn", func(context.Context, *struct {
				Day string `inject:""`
			},
			) error {
				return nil
			})
		},
	} {
		s, f := newSite(t, "in/a", "a\n"), flow.New("f")
		job := sift().Param("dt", day, "").File("extra", "")
		if strings.Contains(want, "spare") {
			job.Param("spare", 0, "")
		}
		add(f, flow.Job(f, job))
		_, err := s.run(f, "")
		assert.ErrorContains(t, err, want)
		assert.NoDirExists(t, s.dir+"/out")
	}
}

func TestAPartitionInAUnitTest(t *testing.T) {
	f := flow.New("f")
	kept := flow.Job(f, sift())
	options := []mrtest.Option{mrtest.Partition("dt=1"), mrtest.InputText("a", "a\n!b\n"), mrtest.InputText("dt=2/a", "fail\n")}
	got, _ := mrtest.Flow(t, kept, options...)
	assert.Equal(t, []tally{{Key: "1a", Value: 1}}, got)
	rejected, _ := mrtest.Flow(t, flow.Out(kept, refusals), options...)
	assert.Equal(t, []refusal{{"!b"}}, rejected)
}
