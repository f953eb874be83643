package export

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCheckCron(t *testing.T) {
	for schedule, want := range map[string]string{
		"":                            "",
		"@daily":                      "",
		"15 2 * * *":                  "",
		"*/10 0-6/2,23 L JAN-mar 1-5": "",
		"0 0 ? * fri#2":               "",
		"every day":                   "five fields",
		"0 0 2 * * ?":                 "five fields",
		"H 2 * * *":                   `"H" is no minute`,
		"2 30 * * *":                  `"30" is no hour`,
		"*/0 * * * *":                 `"*/0" is no minute`,
		"0 0 0 * *":                   `"0" is no day of the month`,
		"0 0 * * mon,":                `"" is no day of the week`,
	} {
		if err := checkCron(schedule); want == "" {
			assert.NoError(t, err, schedule)
		} else {
			assert.ErrorContains(t, err, want, schedule)
		}
	}
}
