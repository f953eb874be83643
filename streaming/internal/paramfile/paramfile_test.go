package paramfile

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/testjob"
	"github.com/sluice/sluice/internal/wiring/param"
)

type texts = map[string]string

var declared = []param.Param{
	{Name: "minYear", Default: int64(0)},
	{Name: "title", Default: ""},
	{Name: "strict", Default: false},
	{Name: "pause", Default: time.Second},
	{Name: "key", Default: "", Secret: true},
}

func TestRead(t *testing.T) {
	for name, c := range map[string]struct {
		files, want texts
		err         string
	}{
		"every type": {
			files: texts{"p": `{"minYear": 9007199254740993, "title": " a\n", "strict": true, "pause": "2m", "key": "s"}`},
			want:  texts{"minYear": "9007199254740993", "title": " a\n", "strict": "true", "pause": "2m", "key": "s"},
		},
		"as a flag":        {files: texts{"p": "\ufeff{\r\n\"min-year\": \"7\"}\r\n"}, want: texts{"minYear": "7"}},
		"UTF-16":           {files: texts{"p": "\xff\xfe{\x00}\x00"}, want: texts{}},
		"a folder":         {files: texts{"p/min-year": "7\n", "p/title": "", "p/.swap": "x"}, want: texts{"minYear": "7", "title": ""}},
		"unknown":          {files: texts{"p": `{"minyear": 1}`}, err: `no parameter "minyear": the job has minYear, title`},
		"unknown child":    {files: texts{"p/year": "1"}, err: `no parameter "year"`},
		"twice":            {files: texts{"p": `{"minYear": 1, "min-year": 2}`}, err: "minYear is given twice"},
		"wrong type":       {files: texts{"p": `{"minYear": 1.5}`}, err: `minYear is "1.5": want a value of type int64`},
		"null":             {files: texts{"p": `{"title": null}`}, err: `"title": want a string`},
		"nested":           {files: texts{"p": `{"key": ["hush"]}`}, err: `"key": want a string`},
		"an array":         {files: texts{"p": `[]`}, err: "want a JSON object"},
		"empty":            {files: texts{"p": "\r\n"}, err: "the file is empty"},
		"empty folder":     {files: texts{"p/.keep": ""}, err: "the folder holds no parameter"},
		"cut off":          {files: texts{"p": `{"key": "hush`}, err: "cut off"},
		"a Windows path":   {files: texts{"p": `{"key": "C:\hush"}`}, err: "a backslash"},
		"a line break":     {files: texts{"p": "{\"key\": \"hush\n\"}"}, err: "line 1 is not valid JSON: a string lacks"},
		"a comment":        {files: texts{"p": "{\n// hush\n}"}, err: "line 2 is not valid JSON: JSON has no comments"},
		"curly quotes":     {files: texts{"p": `{"key": “hush”}`}, err: "straight double quotes"},
		"half a character": {files: texts{"p": `{"minYear": "\ud83d"}`}, err: `"minYear": the string holds half of a surrogate pair`},
		"no-break space":   {files: texts{"p": "{\u00a0}"}, err: "no-break space"},
		"a last comma":     {files: texts{"p": "{\"key\": \"hush\",\r\n}"}, err: "a comma after the last value"},
		"no comma":         {files: texts{"p": `{"key": "hush" "title": ""}`}, err: "a comma is missing"},
		"no quotes":        {files: texts{"p": "{\n\"key\": hush}"}, err: "line 2 is not valid JSON"},
		"two objects":      {files: texts{"p": "{}\n{}"}, err: "line 2 is not valid JSON"},
		"Latin-1":          {files: texts{"p": "{\"title\": \"K\xf6ln\"}"}, err: "not UTF-8"},
		"too large":        {files: texts{"p": strings.Repeat(" ", 2*maxSize)}, err: "larger than 4 MiB"},
		"large UTF-16":     {files: texts{"p/title": "\xff\xfe" + strings.Repeat("a\x00", maxSize+1)}, err: "larger than 4 MiB"},
		"missing":          {err: "no such file"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := Read(t.Context(), nil, testjob.Write(t, c.files)+"/p", declared)
			if c.err != "" {
				require.ErrorContains(t, err, c.err)
				assert.NotContains(t, err.Error(), "hush")
				return
			}
			require.NoError(t, err)
			assert.Equal(t, c.want, got)
		})
	}
}

func FuzzJSON(f *testing.F) {
	f.Add([]byte(`{"minYear": 1, "title": "a", "strict": [null]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		v := values{declared, texts{}}
		if v.addJSON(data) == nil {
			_, err := param.Values("job", declared, v.texts)
			require.NoError(t, err)
		}
	})
}
