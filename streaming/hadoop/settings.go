package hadoop

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/hadoop/conf"
	"github.com/sluice/sluice/internal/hadoop/contract"
	"github.com/sluice/sluice/internal/spec/usage"
)

const (
	framework      = "mapreduce.framework.name"
	splitSize      = "mapreduce.input.fileinputformat.split.maxsize"
	minSplitSize   = "mapreduce.input.fileinputformat.split.minsize"
	lineDelimiter  = "textinputformat.record.delimiter"
	markSuccess    = "mapreduce.fileoutputcommitter.marksuccessfuljobs"
	uberEnable     = "mapreduce.job.ubertask.enable"
	uberMaxBytes   = "mapreduce.job.ubertask.maxbytes"
	localMaps      = "mapreduce.local.map.tasks.maximum"
	stagingSetting = "sluice.staging.dir"
	archSetting    = "sluice.arch"
	binarySetting  = "sluice.binary"
	outageSetting  = "sluice.outage.limit"
	verboseSetting = "sluice.verbose"

	// cleanupTime bounds each step of cleaning up.
	cleanupTime = 30 * time.Second
)

// tuning is the settings that submit reads itself.
type tuning struct {
	splitSize    int64         // 0 leaves it to submit
	minSplitSize int64         // the same, where Hadoop feeds the lines
	uberLimit    int64         // the most input whose tasks may run in turn, in the job's master
	slots        int           // how many tasks the local job runner runs at once
	outage       time.Duration // how long HDFS may fail to answer while a job runs
	verbose      bool
}

func readTuning(site conf.Site) (tuning, error) {
	var faults []error
	check := func(name, want string, err error) {
		if err != nil {
			faults = append(faults, usage.Errorf("%s=%s: want %s", name, site[name], want))
		}
	}
	size, err := site.Number(splitSize)
	check(splitSize, "a number of bytes", err)
	minSize, err := site.Number(minSplitSize)
	check(minSplitSize, "a number of bytes", err)
	if minSize <= 1 { // Hadoop's default, which sites repeat
		minSize = 0
	}
	uberLimit, err := site.Number(uberMaxBytes)
	check(uberMaxBytes, "a number of bytes", err)
	blockSize, _ := site.Number("dfs.blocksize") // package hdfs reports a bad one
	// Each task has a sort buffer in the one heap.
	slots, err := strconv.ParseUint(cmp.Or(site[localMaps], strconv.Itoa(min(runtime.GOMAXPROCS(0), 8))), 10, 16)
	check(localMaps, "a number of tasks", err)
	outage, err := time.ParseDuration(cmp.Or(site[outageSetting], "2m"))
	check(outageSetting, "a time such as 5m", err)
	_, err = time.ParseDuration(cmp.Or(site[contract.HangLimit], "0"))
	check(contract.HangLimit, "a time such as 90m, or 0 for no limit", err)
	verbose, err := strconv.ParseBool(cmp.Or(site[verboseSetting], "false"))
	check(verboseSetting, "true or false", err)
	return tuning{size, minSize, cmp.Or(uberLimit, blockSize, 128<<20), max(int(slots), 1), outage, verbose}, errors.Join(faults...)
}

// required are the settings on which the result depends.
func (s *submission) required() map[string]string {
	settings := contract.Plumbing(s.Job)
	settings["mapreduce.input.lineinputformat.linespermap"] = "1"
	settings["mapreduce.input.linerecordreader.line.maxlength"], settings[lineDelimiter] = "2147483647", ""
	settings["mapreduce.output.fileoutputformat.compress"] = "false"
	settings["mapreduce.map.failures.maxpercent"], settings["mapreduce.reduce.failures.maxpercent"] = "0", "0"
	settings["mapreduce.map.skip.maxrecords"], settings["mapreduce.reduce.skip.maxgroups"] = "0", "0"
	maps.Copy(settings, contract.ShuffleSettings(s.Job))
	settings[contract.Reduces] = strconv.Itoa(s.Options.Reducers)
	settings["stream.map.input.ignoreKey"] = "true"
	settings[markSuccess] = "false"
	if s.Job.Reducer != nil && !s.hadoop.local {
		settings[contract.Recovery] = "false"
	}
	return settings
}

// flagFor names the flag that does what a required setting would.
var flagFor = map[string]string{
	contract.Reduces: "; use -reducers", "mapreduce.output.fileoutputformat.compress": "; use -compress",
}

func (s *submission) checkSettings() error {
	var faults []error
	required := s.required()
	for _, name := range slices.Sorted(maps.Keys(s.settings)) {
		if want, ok := required[name]; ok && s.settings[name] != want {
			faults = append(faults, usage.Errorf("%s=%s: job %s needs it to be %q%s", name, s.settings[name], s.Job.Name, want, flagFor[name]))
		}
		if setting := name + "=" + s.settings[name]; s.Hide(setting) != setting {
			faults = append(faults, usage.Errorf("%s: a setting is public, and this one holds a secret", s.Hide(setting)))
		}
	}
	return errors.Join(faults...)
}

// preferred are the settings that the site and the user may replace.
func (s *submission) preferred() map[string]string {
	poll := "500"
	settings := map[string]string{
		"mapreduce.job.name": s.Job.ID,
		// Under the second, an attempt that dies while it commits leaves files behind.
		"mapreduce.fileoutputcommitter.algorithm.version": "1",
		// Every property becomes a variable, and a long one would fail every task.
		"stream.jobconf.truncate.limit": "20000",
	}
	if s.hadoop.local {
		poll = "50"
		reducers := max(min(s.tuning.slots, s.Options.Reducers), 1)
		settings[localMaps] = strconv.Itoa(s.tuning.slots)
		settings["mapreduce.local.reduce.tasks.maximum"] = strconv.Itoa(reducers)
		settings["mapreduce.reduce.shuffle.input.buffer.percent"] = fmt.Sprintf("%.3f", 0.5/float64(reducers))
		// What has been fetched need not go to the disk first: the reducer is not in this heap.
		settings["mapreduce.reduce.input.buffer.percent"] = "1"
		if s.manifest.Feed == nil {
			// Java takes a tenth of a second to clear its usual 100 MB, and bundles are small.
			settings["mapreduce.task.io.sort.mb"] = strconv.FormatInt(min(s.Size()/int64(max(s.tasks, 1))>>24+2, 100), 10)
			settings["mapreduce.task.io.sort.factor"] = "100"
		}
		settings["mapreduce.cluster.local.dir"] = filepath.Join(s.ship.dir, "hadoop")
	} else if roots := s.hdfsRoots(); len(roots) > 0 {
		// Hadoop fetches delegation tokens only for what it knows to be used.
		settings["mapreduce.job.hdfs-servers"] = strings.Join(append(roots, "${fs.defaultFS}"), ",")
	}
	if s.manifest.HadoopInputs != nil {
		// Only the first adds to what the site has set, and only the second works before Hadoop 3.2.
		settings["mapreduce.map.env.LC_ALL"] = "C.UTF-8"
		if s.hadoop.conf["mapred.child.env"] == "" {
			settings["mapreduce.map.env"] = "LC_ALL=C.UTF-8"
		}
	}
	settings["mapreduce.client.completion.pollinterval"] = poll
	settings["mapreduce.client.progressmonitor.pollinterval"] = poll
	return settings
}

func (s *submission) hdfsRoots() []string {
	roots := map[string]bool{}
	for _, path := range append(s.paths(), s.staging) {
		if root, _ := storage.CutRoot(path); s.FS.OnCluster(path) {
			roots[strings.TrimRight(root, "/")] = true
		}
	}
	return slices.Sorted(maps.Keys(roots))
}

// properties are all the settings of the jar command.
func (s *submission) properties() map[string]string {
	all, site := s.preferred(), s.hadoop.conf
	maps.DeleteFunc(all, func(name, _ string) bool { return site[name] != "" })
	maps.Copy(all, s.settings)
	if !s.hadoop.local {
		maps.Copy(all, addressSpace(site, s.settings, s.engine.Memory))
	}
	for name, value := range s.required() {
		// A TAB cannot be pasted into a shell. The tasks check these too.
		if _, set := site[name]; set || value != "\t" {
			all[name] = value
		}
	}
	delete(all, lineDelimiter) // Hadoop takes an empty one for a delimiter
	if feed := s.manifest.Feed; feed != nil {
		all[minSplitSize] = strconv.FormatInt(feed.MinSplit, 10)
		all["mapreduce.input.fileinputformat.input.dir.recursive"] = "true"
	}
	if s.Size() > s.tuning.uberLimit { // Hadoop would go by the size of the assignments
		all[uberEnable] = "false"
	}
	if !s.hadoop.local && !s.dry {
		all[tagsSetting] = strings.TrimPrefix(site[tagsSetting]+","+s.tag, ",")
	}
	if s.manifest.Output == "" {
		name, value := contract.KeyOnly(s.Job)
		all[name] = value
	}
	if s.dry {
		delete(all, markSuccess)
	}
	return all
}
