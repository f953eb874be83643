package storage

import (
	"errors"
	"io/fs"
	"slices"
)

// maxListings is how often a bucket is listed before a result in it is said not to settle.
const maxListings = 4

// addSettled is add, with a second look at a bucket. A commit there takes seconds, and
// one that begins after the search for journals could leave a mix in the listing.
func (l *lister) addSettled(pattern string) error {
	first := len(l.files)
	err := l.add(pattern)
	if err != nil || len(l.files) == first || l.files[first].ETag == "" {
		return err
	}
	for range maxListings - 1 {
		again := lister{ctx: l.ctx, store: &committed{Storage: l.raw}, output: l.output, only: l.only, abs: l.abs}
		if err := again.add(pattern); err != nil {
			return err
		}
		changed := differing(l.files[first:], again.files)
		l.files = append(l.files[:first], again.files...)
		if inResult, err := l.anyInResult(changed); err != nil || !inResult {
			return err // files may arrive in any other folder at any time
		}
	}
	return errors.New("a job's output in it keeps changing; wait for the run that writes it")
}

// differing gives the paths that two listings do not have in the same version.
func differing(a, b []File) (paths []string) {
	versions := make(map[string]string, len(a))
	for _, f := range a {
		versions[f.Path] = f.ETag
	}
	same := map[string]bool{}
	for _, f := range b {
		same[f.Path] = versions[f.Path] == f.ETag
	}
	for _, f := range slices.Concat(a, b) {
		if !same[f.Path] {
			paths = append(paths, f.Path)
		}
	}
	return paths
}

// anyInResult reports whether a folder above one of the paths has a journal or, once
// that is gone, _SUCCESS.
func (l *lister) anyInResult(paths []string) (bool, error) {
	seen := map[string]bool{}
	for _, path := range paths {
		for dir, _ := Parent(path); !seen[dir]; dir, _ = Parent(dir) {
			if _, base := Parent(dir); base == "" {
				break
			}
			seen[dir] = true
			for _, name := range []string{Beside(dir, JournalSuffix), Join(dir, "_SUCCESS")} {
				if _, err := l.raw.Stat(l.ctx, name); !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
					return true, err
				}
			}
		}
	}
	return false, nil
}
