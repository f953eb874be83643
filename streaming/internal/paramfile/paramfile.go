// Package paramfile reads a run's parameters from a JSON file, or from a folder
// that has a file for each. Its errors quote no value that may be a secret.
package paramfile

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/sluice/sluice/internal/files/storage"
	strict "github.com/sluice/sluice/internal/value/json"
	"github.com/sluice/sluice/internal/wiring/param"
)

const maxSize = 4 << 20 // of a file

// Read gives the text of each value at path, by the name of its parameter.
func Read(ctx context.Context, store storage.Mux, path string, params []param.Param) (map[string]string, error) {
	if store.Foreign(path) {
		return nil, fmt.Errorf("this program cannot open %s://: give it that storage with streaming.AddStorage", storage.Scheme(path))
	}
	info, err := store.Stat(ctx, path)
	if err != nil {
		return nil, err
	}
	v := values{params, map[string]string{}}
	if !info.IsDir() {
		data, err := readText(ctx, store, path)
		if err != nil {
			return nil, err
		}
		return v.texts, v.addJSON(data)
	}
	if own, _ := info.Sys().([]byte); bytes.HasPrefix(bytes.TrimLeft(own, "\ufeff \t\r\n"), []byte("{")) {
		return nil, errors.New("it holds JSON and has children too, and either could be the parameters: move one of them")
	}
	children, err := store.List(ctx, path)
	for _, child := range children {
		if storage.Hidden(child.Name()) {
			continue
		}
		data, err := readText(ctx, store, storage.Join(path, child.Name()))
		if err := cmp.Or(err, v.add(child.Name(), strings.TrimRight(string(data), "\r\n"))); err != nil {
			return nil, err
		}
	}
	if err == nil && len(v.texts) == 0 { // such as a volume that is not mounted
		return nil, errors.New("the folder holds no parameter: to use every default, give a file that holds {}")
	}
	return v.texts, err
}

// readText heeds a byte order mark, which Windows programs write.
func readText(ctx context.Context, store storage.Mux, path string) ([]byte, error) {
	file, err := store.Open(ctx, path, 0)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxSize+1))
	if len(data) > maxSize {
		err = fmt.Errorf("%s is larger than %d MiB: make it a side file", path, maxSize>>20)
	}
	return data, cmp.Or(err, file.Close())
}

type values struct {
	params []param.Param
	texts  map[string]string
}

// add takes a name as it is declared, or as its flag spells it.
func (v values) add(name, text string) error {
	i := slices.IndexFunc(v.params, func(p param.Param) bool { return p.Name == name || param.Flag(p.Name) == name })
	if i < 0 {
		var known []string
		for _, p := range v.params {
			known = append(known, p.Name)
		}
		return fmt.Errorf("there is no parameter %q: the job has %s", name, cmp.Or(strings.Join(known, ", "), "none"))
	}
	p := v.params[i]
	if _, twice := v.texts[p.Name]; twice {
		return fmt.Errorf("%s is given twice", p.Name)
	}
	if _, err := p.Parse(text); err != nil && !p.Secret {
		return fmt.Errorf("%s is %q: %w", name, text, err)
	}
	v.texts[p.Name] = text
	return nil
}

func (v values) addJSON(data []byte) error {
	const want = `want a JSON object, such as {"minYear": 1990}`
	if len(bytes.TrimSpace(data)) == 0 {
		return errors.New("the file is empty: to use every default, write {}")
	} else if !utf8.Valid(data) {
		return errors.New("it is not UTF-8: save it as that")
	}
	if syntax, bad := errors.AsType[*json.SyntaxError](json.Unmarshal(data, new(json.RawMessage))); bad {
		at := max(syntax.Offset-1, 0)
		return fmt.Errorf("line %d is not valid JSON: %s", 1+bytes.Count(data[:at], []byte("\n")), cmp.Or(cause(syntax, data[:at], data[at:]), want))
	}
	// It is read by tokens to see a name that is given twice, and to keep every digit.
	tokens := json.NewDecoder(bytes.NewReader(data))
	if first, _ := tokens.Token(); first != json.Delim('{') {
		return errors.New(want)
	}
	for tokens.More() {
		name, _ := tokens.Token()
		var raw json.RawMessage
		_ = tokens.Decode(&raw)
		text, whole := string(raw), true
		if raw[0] == '"' { // the decoder would replace half a surrogate pair in silence
			text, whole = strict.Unquote(text)
		}
		if !whole {
			return fmt.Errorf("%q: the string holds half of a surrogate pair, which is no character", name)
		} else if strings.IndexByte("{[n", raw[0]) >= 0 {
			return fmt.Errorf("%q: want a string, a number, true or false", name)
		}
		if err := v.add(fmt.Sprint(name), text); err != nil {
			return err
		}
	}
	return nil
}

// cause names the mistake between before and rest, if it is a common one. The decoder's own
// message would quote a character, which may be a secret's.
func cause(syntax *json.SyntaxError, before, rest []byte) string {
	says := func(text string) bool { return strings.Contains(syntax.Error(), text) }
	before = bytes.TrimSpace(before)
	switch next, _ := utf8.DecodeRune(rest); {
	case says("unexpected end"):
		return "the file is cut off, or lacks a closing quote or brace"
	case says("escape"):
		return `a backslash in a string is written \\`
	case says("in string"):
		return `a string lacks its closing quote, or holds a line break or tab, which are written \n and \t`
	case next == '/' || next == '#':
		return "JSON has no comments"
	case strings.ContainsRune("'‘’“”„", next):
		return `names and strings take straight double quotes (")`
	case next == '\u00a0':
		return "it has a no-break space"
	case next == '}' && bytes.HasSuffix(before, []byte(",")):
		return "there is a comma after the last value"
	case next == '"' && says("after object key:value"):
		return "a comma is missing before this name"
	}
	return ""
}
