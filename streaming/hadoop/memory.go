package hadoop

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/hadoop/conf"
	spec "github.com/sluice/sluice/internal/spec"
)

// Address space, in MiB, that is reserved and mostly never used.
const (
	jvmReserve = 1200 // beside the heap, under leanJVM
	goReserve  = 1550 // beside twice the worker's -memory
	// leanJVM gives up 1 GiB that a task's few classes have no use for.
	leanJVM = "-XX:CompressedClassSpaceSize=128m -XX:ReservedCodeCacheSize=64m"
)

var heapOption = regexp.MustCompile(`(?:^|\s)-Xmx(\d+[kKmMgG]?)`)

// addressSpace gives the settings under which tasks pass YARN's check of virtual
// memory, which is on by default and counts all that a JVM and Go merely reserve.
// A container grows if it must, unless given has its size; the JVM's heap does not.
func addressSpace(site conf.Site, given map[string]string, workerMemory int64) map[string]string {
	if strings.EqualFold(site["yarn.nodemanager.vmem-check-enabled"], "false") {
		return nil
	}
	number := func(name string, otherwise float64) float64 {
		if n, err := strconv.ParseFloat(site[name], 64); err == nil && n > 0 {
			return n
		}
		return otherwise
	}
	settings, heapShare := map[string]string{}, number("mapreduce.job.heap.memory-mb.ratio", 0.8)
	for _, phase := range []string{spec.Map, spec.Reduce} {
		sizeName, optionsName := "mapreduce."+phase+".memory.mb", "mapreduce."+phase+".java.opts"
		options := cmp.Or(site[optionsName], site["mapred."+phase+".child.java.opts"], site["mapred.child.java.opts"])
		size := number(sizeName, number("mapred.job."+phase+".memory.mb", 1024))
		heap := math.Ceil(size * heapShare)
		if all := heapOption.FindAllStringSubmatch(options, -1); all != nil {
			bytes, _ := conf.Site{"": all[len(all)-1][1]}.Number("")
			heap = float64(bytes >> 20)
			size = number(sizeName, max(size, math.Ceil(heap/heapShare))) // as Hadoop 3 derives it
		} else {
			options += fmt.Sprintf(" -Xmx%.0fm", heap)
		}
		settings[optionsName] = leanJVM + " " + strings.TrimSpace(options)
		need := heap + jvmReserve + goReserve + float64(2*cmp.Or(workerMemory>>20, 128))
		need = min(math.Ceil(need/number("yarn.nodemanager.vmem-pmem-ratio", 2.1)), number("yarn.scheduler.maximum-allocation-mb", 8192))
		if need > size && given[sizeName] == "" {
			settings[sizeName] = fmt.Sprintf("%.0f", need)
		}
	}
	return settings
}
