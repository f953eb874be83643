package devhadoop

import (
	"bytes"
	"fmt"
	"html"
	"maps"
	"slices"
)

// Site is the content of a Hadoop configuration file.
type Site map[string]string

// Write saves the settings as the file name, such as conf/core-site.xml.
func (s Site) Write(name string) error { return writeFile(name, s.xml(), 0o644) }

func (s Site) xml() []byte {
	b := bytes.NewBufferString("<?xml version=\"1.0\"?>\n<configuration>\n")
	for _, name := range slices.Sorted(maps.Keys(s)) {
		fmt.Fprintf(b, "  <property><name>%s</name><value>%s</value></property>\n",
			html.EscapeString(name), html.EscapeString(s[name]))
	}
	b.WriteString("</configuration>\n")
	return b.Bytes()
}

// localSite keeps the local job runner's files under TMPDIR, and has the client
// notice at once that a job has ended.
var localSite = Site{
	"mapreduce.framework.name":                      "local",
	"hadoop.tmp.dir":                                "${java.io.tmpdir}/hadoop-${user.name}",
	"mapreduce.jobtracker.staging.root.dir":         "${hadoop.tmp.dir}/staging",
	"mapreduce.client.completion.pollinterval":      "50",
	"mapreduce.client.progressmonitor.pollinterval": "50",
}
