package flow

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"reflect"
	"slices"

	"github.com/sluice/sluice/internal/files/storage"
)

// judgesContent reports whether n depends on what needed wrote, rather than on whether
// it ran. Else a version would be no use after a job that every new binary reruns.
func (n *node) judgesContent(needed *node) bool {
	return n.version != "" && needed.isJob() && slices.Contains(n.needs, needed) &&
		!slices.ContainsFunc(n.after, func(s *step) bool { return cmp.Or(s.writer, s) == needed.step })
}

// contentOf hashes the files of n, if any step judges it by them.
func (r *run) contentOf(ctx context.Context, n *node) (string, error) {
	if !slices.ContainsFunc(r.nodes, func(reader *node) bool { return reader.judgesContent(n) }) {
		return "", nil
	}
	hash := sha256.New()
	for _, table := range n.tables() {
		files, err := storage.List(storage.EvenStale(ctx), r.fs, []string{r.dir(table)})
		if err != nil {
			return "", err
		}
		for _, f := range files {
			fmt.Fprintf(hash, "%q %q %d\n", table, f.Name, f.Size)
			file, err := r.fs.Open(ctx, f.Path, 0)
			if err != nil {
				return "", err
			}
			_, err = io.Copy(hash, file)
			if err := cmp.Or(err, file.Close()); err != nil {
				return "", err
			}
		}
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}

// recordTypes hashes the layout of what a job hands to other steps. A shared struct can
// change with no thought of the job's version, and its old files must not be read as new.
func (n *node) recordTypes() string {
	hash, seen := sha256.New(), map[reflect.Type]bool{}
	var add func(reflect.Type)
	add = func(t reflect.Type) {
		if fmt.Fprintln(hash, t, t.Kind()); seen[t] {
			return
		}
		seen[t] = true
		switch t.Kind() {
		case reflect.Struct:
			for field := range t.Fields() {
				fmt.Fprintln(hash, field.Name, field.Tag)
				add(field.Type)
			}
		case reflect.Map:
			add(t.Key())
			add(t.Elem())
		case reflect.Pointer, reflect.Slice, reflect.Array:
			add(t.Elem())
		default:
		}
	}
	if n.isJob() {
		fmt.Fprintf(hash, "%T\n", n.format())
		add(n.record)
		for _, named := range n.job.Named {
			fmt.Fprintf(hash, "%s %T\n", named.Name, named.End.Declaration())
			add(named.Record)
		}
	}
	return hex.EncodeToString(hash.Sum(nil))
}
