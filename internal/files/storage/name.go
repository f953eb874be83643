// Package storage finds, divides, reads and writes files on any
// mapreduce.Storage, and is the local disk as one.
package storage

import (
	"path"
	"strings"
)

// Scheme gives the scheme of a URL in lower case, or "" for a plain path.
func Scheme(name string) string {
	i := strings.Index(name, ":/")
	if i < 2 { // one letter is a Windows drive
		return ""
	}
	for j, c := range name[:i] {
		letter := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
		if !letter && (j == 0 || !strings.ContainsRune("0123456789+-.", c)) {
			return ""
		}
	}
	return strings.ToLower(name[:i])
}

// Join adds elements to a path or URL, which it otherwise leaves as written.
func Join(dir string, elem ...string) string {
	rest := strings.TrimPrefix(path.Join(elem...), "/")
	if dir == "" || rest == "" || strings.HasSuffix(dir, "/") {
		return dir + rest
	}
	return dir + "/" + rest
}

// Parent splits a path or URL into its folder and its last element. A root has
// no last element, and is its own folder.
func Parent(name string) (dir, base string) {
	root, rest := CutRoot(name)
	dir, base = path.Split(strings.TrimRight(rest, "/"))
	if dir = root + strings.TrimRight(dir, "/"); dir == "" {
		dir = "."
	}
	return dir, base
}

// CutRoot cuts off what cannot be left by going up: "/", "C:/", "hdfs://host/".
func CutRoot(name string) (root, rest string) {
	n := 0
	if scheme := Scheme(name); scheme != "" {
		n = len(scheme) + 1
		if strings.HasPrefix(name[n:], "//") {
			host, _, _ := strings.Cut(name[n+2:], "/")
			n += 2 + len(host)
		}
	} else if strings.Index(name, ":/") == 1 {
		n = 2
	}
	rest = strings.TrimLeft(name[n:], "/")
	return name[:len(name)-len(rest)], rest
}

// Hidden reports whether Hadoop skips an input with this base name.
func Hidden(base string) bool {
	return strings.HasPrefix(base, "_") || strings.HasPrefix(base, ".")
}

// Within reports whether name is dir or lies in it, by their spelling alone.
func Within(name, dir string) bool {
	return strings.HasPrefix(Join(name, "x"), strings.TrimSuffix(Join(dir, "x"), "x"))
}
