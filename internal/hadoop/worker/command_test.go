package worker

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sluice/sluice/internal/jobdef"
)

func TestARestartedMasterMayHaveLostTheMappersFiles(t *testing.T) {
	for change, lost := range map[[2]string]bool{
		{}: true,
		{"stream_map_streamprocessor", "prog+map"}:               false,
		{"mapreduce_job_application_attempt_id", "1"}:            false,
		{"yarn_app_mapreduce_am_job_recovery_enable", "false"}:   false,
		{"mapreduce_fileoutputcommitter_algorithm_version", "2"}: false,
	} {
		env := map[string]string{"stream_map_streamprocessor": "prog+map+-max-bad+3", "mapreduce_job_application_attempt_id": "2"}
		env[change[0]] = change[1]
		w := &worker{Config: Config{Job: &jobdef.Job{}, Phase: "reduce"}, env: func(name string) string { return env[name] }}
		assert.Equal(t, lost, w.checkRecovery() != nil, change)
	}
}
