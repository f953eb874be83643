package task

import (
	"cmp"
	"context"
	"log/slog"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// secrets hides the values of secret parameters. A nil one hides nothing.
type secrets struct{ replacer *strings.Replacer }

func newSecrets(params []Param, given map[string]string) *secrets {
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
	return &secrets{strings.NewReplacer(pairs...)}
}

func (s *secrets) hide(text string) string {
	if s == nil {
		return text
	}
	return s.replacer.Replace(text)
}

// Hide replaces every secret of the run in text.
func (w *Wiring) Hide(text string) string { return w.secrets.hide(text) }

// Hider returns a function that replaces the secrets among the given parameters.
func Hider(params []Param, given map[string]string) func(string) string {
	return newSecrets(params, given).hide
}

type hiddenError struct {
	text  string
	cause error
}

func (e hiddenError) Error() string { return e.text }
func (e hiddenError) Unwrap() error { return e.cause }

func (s *secrets) hideError(err error) error {
	if s == nil || err == nil {
		return err
	}
	return hiddenError{s.hide(err.Error()), err}
}

func (s *secrets) logger(l *slog.Logger) *slog.Logger {
	if s == nil {
		return l
	}
	return slog.New(hidingHandler{l.Handler(), s})
}

type hidingHandler struct {
	slog.Handler
	*secrets
}

func (h hidingHandler) Handle(ctx context.Context, r slog.Record) error {
	hidden := slog.NewRecord(r.Time, r.Level, h.hide(r.Message), r.PC)
	hidden.AddAttrs(h.hideAttrs(slices.Collect(r.Attrs))...)
	return h.Handler.Handle(ctx, hidden)
}

func (h hidingHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return hidingHandler{h.Handler.WithAttrs(h.hideAttrs(attrs)), h.secrets}
}

func (h hidingHandler) WithGroup(name string) slog.Handler {
	return hidingHandler{h.Handler.WithGroup(h.hide(name)), h.secrets}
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
		} else if safe := h.hide(text); safe != text || v.Kind() == slog.KindAny {
			// A handler may look deeper into a value than its text does.
			v = slog.StringValue(safe)
		}
		hidden[i] = slog.Attr{Key: h.hide(a.Key), Value: v}
	}
	return hidden
}
