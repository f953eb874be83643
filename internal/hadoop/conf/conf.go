// Package conf reads Hadoop's configuration files as Hadoop does.
package conf

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxIncludes ends a file that includes itself.
const maxIncludes = 1000

// Site gives properties by their current names, with variables expanded.
type Site map[string]string

// Dirs lists where to look for the files: $HADOOP_CONF_DIR, then each of homes,
// then $HADOOP_HOME, then where packages put them.
func Dirs(homes ...string) []string {
	dirs := []string{os.Getenv("HADOOP_CONF_DIR")}
	for _, home := range append(homes, os.Getenv("HADOOP_HOME")) {
		if home != "" {
			dirs = append(dirs, home+"/etc/hadoop", home+"/libexec/etc/hadoop", home+"/conf")
		}
	}
	return slices.DeleteFunc(append(dirs, "/etc/hadoop/conf"), func(dir string) bool { return dir == "" })
}

// Load reads the site files in the first of dirs that has any, which it returns,
// and lays settings over them as -D does.
func Load(dirs []string, settings map[string]string) (_ Site, found string, _ error) {
	l := loader{raw: Site{}, final: map[string]bool{}}
	for i := 0; i < len(dirs) && found == ""; i++ {
		for _, name := range []string{"core", "hdfs", "mapred", "yarn"} {
			path := filepath.Join(dirs[i], name+"-site.xml")
			if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
				continue
			}
			if err := l.file(path); err != nil {
				return nil, "", fmt.Errorf("reading Hadoop's configuration: %w", err)
			}
			found = dirs[i]
		}
	}
	maps.Copy(l.raw, Merge(settings))
	site := Site{}
	for name, value := range l.raw {
		site[name] = strings.TrimSpace(l.raw.Expand(value))
	}
	return site, found, nil
}

// element is any element of a site file.
type element struct {
	XMLName   xml.Name
	Name      string    `xml:"name"`
	Value     string    `xml:"value"`
	Final     string    `xml:"final"`
	NameAttr  string    `xml:"name,attr"`
	ValueAttr string    `xml:"value,attr"`
	FinalAttr string    `xml:"final,attr"`
	Href      string    `xml:"href,attr"`
	Children  []element `xml:",any"`
}

type loader struct {
	raw      Site
	final    map[string]bool // the properties that later files cannot change
	includes int
}

func (l *loader) file(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // it was only read
	d := xml.NewDecoder(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	d.CharsetReader = decode
	var root element
	if err := d.Decode(&root); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return l.visit(path, root)
}

func decode(charset string, r io.Reader) (io.Reader, error) {
	if name := strings.ToLower(charset); name == "utf8" || strings.HasPrefix(name, "utf-16") {
		return r, nil // its byte order mark has seen to it
	}
	encoding, err := ianaindex.IANA.Encoding(charset)
	if encoding == nil {
		return nil, cmp.Or(err, errors.ErrUnsupported)
	}
	return encoding.NewDecoder().Reader(r), nil
}

func (l *loader) visit(path string, e element) error {
	switch e.XMLName.Local {
	case "property":
		name, value := current(strings.TrimSpace(cmp.Or(e.Name, e.NameAttr))), cmp.Or(e.Value, e.ValueAttr)
		if value != "" && !l.final[name] {
			l.raw[name] = value
		}
		l.final[name] = l.final[name] || cmp.Or(e.Final, e.FinalAttr) == "true"
	case "include":
		if l.includes++; l.includes > maxIncludes {
			return fmt.Errorf("%s: more than %d files are included; does one include itself?", path, maxIncludes)
		}
		target := strings.TrimPrefix(e.Href, "file:")
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(path), target)
		}
		_, err := os.Stat(target)
		if err == nil {
			return l.file(target)
		}
		if len(e.Children) == 0 { // it has no fallback
			return fmt.Errorf("%s includes %s: %w", path, e.Href, err)
		}
	}
	for _, child := range e.Children {
		if err := l.visit(path, child); err != nil {
			return err
		}
	}
	return nil
}
