package storage

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
)

const (
	globChars       = `*?[{\`
	maxAlternatives = 10_000   // that the braces of one glob stand for
	maxGlob         = 64 << 10 // bytes
)

var errNoMatch = marked{errors.New("no such file or folder"), fs.ErrNotExist}

type match struct {
	path string
	info fs.FileInfo
}

// glob gives what a pattern matches, by name. The longest part of it that
// exists as written is not read as a glob.
func (l *lister) glob(pattern string) ([]match, error) {
	dir, rest := pattern, ""
	info, err := l.store.Stat(l.ctx, dir)
	for errors.Is(err, fs.ErrNotExist) {
		parent, base := Parent(dir)
		if base == "" || !strings.ContainsAny(dir, globChars) {
			return nil, errNoMatch
		}
		dir, rest = parent, base+"/"+rest
		info, err = l.store.Stat(l.ctx, dir)
	}
	if err != nil || rest == "" {
		return []match{{dir, info}}, err
	}
	alternatives, err := expand(rest)
	if err != nil {
		return nil, err
	}
	var all []match
	for _, alternative := range alternatives {
		matches := []match{{dir, info}}
		for _, elem := range elements(alternative) {
			if matches, err = l.descend(matches, elem); err != nil {
				return nil, err
			}
		}
		all = append(all, matches...)
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("%w matches (wildcards skip names that start with _ or a dot)", errNoMatch)
	}
	slices.SortFunc(all, func(a, b match) int { return strings.Compare(a.path, b.path) })
	return slices.CompactFunc(all, func(a, b match) bool { return a.path == b.path && a.info.IsDir() == b.info.IsDir() }), nil
}

// descend gives what one element of a glob matches in the folders among dirs.
func (l *lister) descend(dirs []match, elem string) ([]match, error) {
	if _, err := path.Match(negations(elem), ""); err != nil {
		return nil, fmt.Errorf("no such file, and %s is not a valid glob", elem)
	}
	if strings.ContainsAny(elem, globChars) {
		l.listAhead(foldersOf(dirs))
	}
	var found []match
	for _, dir := range dirs {
		if !dir.info.IsDir() {
			continue
		}
		if !strings.ContainsAny(elem, globChars) {
			name := Join(dir.path, elem)
			if info, err := l.store.Stat(l.ctx, name); err == nil {
				found = append(found, match{name, info})
			} else if !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
			continue
		}
		infos, err := l.list(dir.path)
		if err != nil {
			return nil, err
		}
		for _, info := range infos {
			if base := info.Name(); matchElement(elem, base) && Hidden(base) == Hidden(elem) && !l.skips(info) {
				found = append(found, match{Join(dir.path, base), info})
			}
		}
	}
	return found, l.ctx.Err()
}

// syntax yields the bytes of a glob that are neither escaped nor inside [ ].
func syntax(glob string) func(yield func(int, byte) bool) {
	return func(yield func(int, byte) bool) {
		inClass := false
		for i := 0; i < len(glob); i++ {
			switch c := glob[i]; {
			case c == '\\':
				i++
			case inClass:
				inClass = c != ']'
			case !yield(i, c):
				return
			default:
				inClass = c == '['
			}
		}
	}
}

// negations respells [!a] as the [^a] that path.Match knows.
func negations(glob string) string {
	out := []byte(glob)
	for i := range syntax(glob) {
		if strings.HasPrefix(glob[i:], "[!") {
			out[i+1] = '^'
		}
	}
	return string(out)
}

// expand gives the globs that the braces in one stand for: a{b,c} is ab and ac.
func expand(glob string) ([]string, error) {
	if len(glob) > maxGlob {
		return nil, fmt.Errorf("a glob may be at most %d bytes long", maxGlob)
	}
	type group struct{ before, done []string }
	var open []group
	current, from := []string{""}, 0
	for i, c := range syntax(glob) {
		if c != '{' && (len(open) == 0 || c != ',' && c != '}') {
			continue
		}
		current, from = product(current, glob[from:i]), i+1
		if c == '{' {
			open, current = append(open, group{before: current}), []string{""}
			continue
		}
		g := &open[len(open)-1]
		g.done, current = append(g.done, current...), []string{""}
		if len(g.before)*len(g.done) > maxAlternatives {
			return nil, fmt.Errorf("the braces stand for more than %d alternatives", maxAlternatives)
		}
		if c == '}' {
			open, current = open[:len(open)-1], product(g.before, g.done...)
		}
	}
	if len(open) > 0 {
		return nil, errors.New("no such file, and as a glob it lacks a }")
	}
	return product(current, glob[from:]), nil
}

func product(heads []string, tails ...string) []string {
	all := make([]string, 0, len(heads)*len(tails))
	for _, head := range heads {
		for _, tail := range tails {
			all = append(all, head+tail)
		}
	}
	return all
}

// Below reports whether file is, or lies under, something that the absolute glob
// matches, by their spelling alone. If so it gives the file's name as a task knows
// it: its path below the folder, or the base name of a file that was given.
func Below(glob, file string) (name string, ok bool) { return below(glob, file, false) }

// Finds is whether listing the absolute glob would give file, if that existed.
func Finds(glob, file string) bool {
	name, ok := below(glob, file, true)
	return ok && !slices.ContainsFunc(strings.Split(name, "/"), Hidden)
}

func below(glob, file string, skipHidden bool) (name string, ok bool) {
	globRoot, globPath := CutRoot(glob)
	fileRoot, filePath := CutRoot(file)
	if !sameRoot(globRoot, fileRoot) {
		return "", false
	}
	names := elements(filePath)
	alternatives, _ := expand(globPath) // one that is no glob may still be a name
	for _, alternative := range append([]string{globPath}, alternatives...) {
		elems := elements(path.Clean("/" + alternative))
		n := min(len(elems), len(names))
		if slices.EqualFunc(elems, names[:n], func(elem, base string) bool {
			return elem == base || matchElement(elem, base) && (!skipHidden || Hidden(base) == Hidden(elem))
		}) {
			return path.Join(names[max(min(n, len(names)-1), 0):]...), true
		}
	}
	return "", false
}

func elements(name string) []string {
	return strings.FieldsFunc(name, func(c rune) bool { return c == '/' })
}

func matchElement(elem, base string) bool {
	ok, _ := path.Match(negations(elem), base)
	return ok
}

// sameRoot lets either side leave out the scheme, the host or the port.
func sameRoot(a, b string) bool {
	a, b = strings.ToLower(strings.TrimRight(a, "/")), strings.ToLower(strings.TrimRight(b, "/"))
	if len(a) > len(b) {
		a, b = b, a
	}
	return a == "" || a == b || strings.HasPrefix(b, strings.TrimSuffix(a, ":")+":")
}
