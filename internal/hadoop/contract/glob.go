package contract

import (
	"path"
	"regexp"
	"strings"

	"github.com/sluice/sluice/internal/files/storage"
)

// Below reports whether the file that Hadoop names is, or lies under, something
// that the absolute glob matches. If so it gives the file's name as a task knows
// it: its path below the folder, or the base name of a file that was given.
func Below(glob, file string) (name string, ok bool) {
	globRoot, globPath := CutRoot(glob)
	fileRoot, filePath := CutRoot(file)
	if !sameRoot(globRoot, fileRoot) {
		return "", false
	}
	globPath = strings.TrimSuffix(path.Clean(globPath), "/")
	rest, ok := strings.CutPrefix(filePath+"/", globPath+"/")
	if !ok {
		re, err := regexp.Compile("(?s)^" + translate(globPath) + "/")
		if err != nil {
			return "", false
		}
		prefix := re.FindString(filePath + "/")
		if prefix == "" {
			return "", false
		}
		rest = (filePath + "/")[len(prefix):]
	}
	if rest == "" {
		return path.Base(filePath), true
	}
	return strings.TrimSuffix(rest, "/"), true
}

// CutRoot cuts "scheme://host" or "scheme:" off a URL.
func CutRoot(name string) (root, rest string) {
	n := len(storage.Scheme(name))
	if n == 0 {
		return "", name
	}
	n++
	if authority, ok := strings.CutPrefix(name[n:], "//"); ok {
		host, _, _ := strings.Cut(authority, "/")
		n += len("//") + len(host)
	}
	return name[:n], name[n:]
}

// sameRoot lets either side leave out the scheme, the host or the port.
func sameRoot(a, b string) bool {
	a, b = strings.ToLower(strings.TrimSuffix(a, "//")), strings.ToLower(strings.TrimSuffix(b, "//"))
	if len(a) > len(b) {
		a, b = b, a
	}
	return a == "" || a == b || strings.HasPrefix(b, strings.TrimSuffix(a, ":")+":")
}

// translate spells one of Hadoop's globs as a regular expression.
func translate(glob string) string {
	var re strings.Builder
	depth, inClass := 0, false
	for i := 0; i < len(glob); i++ {
		text := glob[i : i+1]
		switch c := glob[i]; {
		case c == '\\' && i+1 < len(glob):
			i++
			text = regexp.QuoteMeta(glob[i : i+1])
		case inClass && c == '!' && glob[i-1] == '[':
			text = "^"
		case inClass || c == '[':
			inClass = c != ']'
		case c == '*':
			text = "[^/]*"
		case c == '?':
			text = "[^/]"
		case c == '{':
			text, depth = "(?:", depth+1
		case c == '}' && depth > 0:
			text, depth = ")", depth-1
		case c == ',' && depth > 0:
			text = "|"
		default:
			text = regexp.QuoteMeta(text)
		}
		re.WriteString(text)
	}
	return re.String()
}
