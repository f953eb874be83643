// Package secret keeps the values of secret parameters out of text.
package secret

import (
	"cmp"
	"context"
	"log/slog"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/wiring/param"
)

// Hider hides the values of secret parameters. A nil one hides nothing.
type Hider struct{ replacer *strings.Replacer }

// New hides the secrets among the given parameters.
func New(params []param.Param, given map[string]string) *Hider {
	var spellings, pairs []string
	for _, p := range params {
		if v := given[p.Name]; p.Secret && v != "" {
			// An HTTP client's error holds the URL, and %q escapes.
			quoted := strconv.Quote(v)
			spellings = append(spellings, v, url.QueryEscape(v), url.PathEscape(v), quoted[1:len(quoted)-1])
			// A key file may be logged a line at a time. A short line, such as "}", tells nothing.
			for line := range strings.Lines(v) {
				if line = strings.TrimSpace(line); len(line) >= 8 {
					spellings = append(spellings, line)
				}
			}
		}
	}
	if spellings == nil {
		return nil
	}
	slices.SortFunc(spellings, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, s := range spellings {
		pairs = append(pairs, s, "[secret]")
	}
	return &Hider{strings.NewReplacer(pairs...)}
}

// Hide replaces every secret in text.
func (s *Hider) Hide(text string) string {
	if s == nil {
		return text
	}
	return s.replacer.Replace(text)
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
