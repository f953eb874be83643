// Package secret keeps the values of secret parameters out of text.
package secret

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/wiring/param"
)

// Hider hides the values of secret parameters. A nil one hides nothing.
type Hider struct {
	secrets   []string
	spellings []string // longest first
	replacer  *strings.Replacer
}

const mask = "[secret]"

// New hides the secrets among the given parameters.
func New(params []param.Param, given map[string]string) *Hider {
	var secrets []string
	for _, p := range params {
		if v := given[p.Name]; p.Secret && v != "" {
			secrets = append(secrets, v)
		}
	}
	return Of(secrets)
}

// Of hides these values.
func Of(secrets []string) *Hider {
	var spellings, pairs []string
	for _, v := range secrets {
		spellings = append(spellings, spell(v)...)
	}
	if spellings == nil {
		return nil
	}
	slices.SortFunc(spellings, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	spellings = slices.Compact(spellings)
	for _, s := range spellings {
		pairs = append(pairs, s, mask)
	}
	return &Hider{secrets, spellings, strings.NewReplacer(pairs...)}
}

// spell gives the ways in which a secret stands in URLs, JSON, CSV and printed
// values, each also as %q quotes it.
func spell(secret string) []string {
	inner := func(s string) string { return s[1 : len(s)-1] }
	asJSON, _ := json.Marshal(secret)
	all := []string{
		secret, url.QueryEscape(secret), url.PathEscape(secret), inner(strconv.Quote(secret)),
		inner(string(asJSON)), strings.ReplaceAll(secret, `"`, `""`), inner(fmt.Sprintf("%d", []byte(secret))),
	}
	// A key file may be logged a line at a time. A short line, such as "}", tells nothing.
	for line := range strings.Lines(secret) {
		if line = strings.TrimSpace(line); len(line) >= 8 {
			all = append(all, line)
		}
	}
	for _, s := range all {
		all = append(all, inner(strconv.Quote(s)))
	}
	return all
}

// shortestCut is how much of a secret's start is hidden where a message cut it short.
const shortestCut = 4

// Hide replaces every secret in text. Messages quote only the start of a long text,
// so it also replaces the start of a secret that a closing quote follows.
func (s *Hider) Hide(text string) string {
	if s == nil {
		return text
	}
	text = s.replacer.Replace(text)
	for _, secret := range s.spellings {
		if len(secret) > shortestCut {
			text = hideCut(text, secret)
		}
	}
	return text
}

func hideCut(text, secret string) string {
	var done strings.Builder
	for {
		at := strings.Index(text, secret[:shortestCut])
		if at < 0 {
			return done.String() + text
		}
		done.WriteString(text[:at])
		text = text[at:]
		n := shortestCut
		for n < min(len(text), len(secret)) && text[n] == secret[n] {
			n++
		}
		// The closing quote may itself match the secret, and a letter cut in two is escaped.
		if strings.ContainsAny(text[n-1:min(n+1, len(text))], "\"`\\") {
			done.WriteString(mask)
		} else {
			n = 1
			done.WriteString(text[:n])
		}
		text = text[n:]
	}
}

// HideWhole replaces the secrets in data, of which nothing has been cut.
func (s *Hider) HideWhole(data string) string {
	if s == nil {
		return data
	}
	return s.replacer.Replace(data)
}

type hiddenError struct {
	text  string
	cause error
}

func (e hiddenError) Error() string { return e.text }
func (e hiddenError) Unwrap() error { return e.cause }

// HideError hides the secrets in the message of err.
func (s *Hider) HideError(err error) error {
	if s == nil || err == nil {
		return err
	}
	return hiddenError{s.Hide(err.Error()), err}
}

// Logger hides the secrets in all that l is given.
func (s *Hider) Logger(l *slog.Logger) *slog.Logger {
	if s == nil {
		return l
	}
	return slog.New(hidingHandler{l.Handler(), s})
}

type hidingHandler struct {
	slog.Handler
	*Hider
}

func (h hidingHandler) Handle(ctx context.Context, r slog.Record) error {
	hidden := slog.NewRecord(r.Time, r.Level, h.Hide(r.Message), r.PC)
	hidden.AddAttrs(h.hideAttrs(slices.Collect(r.Attrs))...)
	return h.Handler.Handle(ctx, hidden)
}

func (h hidingHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return hidingHandler{h.Handler.WithAttrs(h.hideAttrs(attrs)), h.Hider}
}

func (h hidingHandler) WithGroup(name string) slog.Handler {
	return hidingHandler{h.Handler.WithGroup(h.Hide(name)), h.Hider}
}

func (h hidingHandler) hideAttrs(attrs []slog.Attr) []slog.Attr {
	hidden := make([]slog.Attr, len(attrs))
	for i, a := range attrs {
		v := a.Value.Resolve()
		text := v.String()
		if b, ok := v.Any().([]byte); ok {
			text = string(b)
		}
		if v.Kind() == slog.KindGroup {
			v = slog.GroupValue(h.hideAttrs(v.Group())...)
		} else if safe := h.Hide(text); safe != text || v.Kind() == slog.KindAny {
			// A handler may look deeper into a value than its text does.
			v = slog.StringValue(safe)
		}
		hidden[i] = slog.Attr{Key: h.Hide(a.Key), Value: v}
	}
	return hidden
}
