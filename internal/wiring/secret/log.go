package secret

import (
	"io"
	"log"
	"slices"
	"sync"
)

// logged holds the hiders of the runs in progress.
var logged struct {
	sync.Mutex
	hiders []*Hider
}

// CrashGuard keeps secrets out of what the runtime prints if the process
// crashes. It is nil unless a program's main sets it, since it takes over standard error.
var CrashGuard func(secrets []string) error

// HideInCrash calls [CrashGuard].
func (s *Hider) HideInCrash() error {
	if s == nil || CrashGuard == nil {
		return nil
	}
	return CrashGuard(s.secrets)
}

// HideInLog hides the secrets in what the standard logger prints, and so in what
// slog's default one does, until stop is called. Libraries log there unasked.
func (s *Hider) HideInLog() (stop func()) {
	if s == nil {
		return func() {}
	}
	changeLogged(func(hiders []*Hider) []*Hider { return append(hiders, s) })
	return func() {
		changeLogged(func(hiders []*Hider) []*Hider {
			i := slices.Index(hiders, s)
			return slices.Delete(hiders, i, i+1)
		})
	}
}

func changeLogged(change func([]*Hider) []*Hider) {
	logged.Lock()
	defer logged.Unlock()
	logged.hiders = change(slices.Clone(logged.hiders))
	out := log.Writer()
	if w, ok := out.(*hidingWriter); ok {
		out = w.out
	}
	if len(logged.hiders) > 0 {
		out = &hidingWriter{out, logged.hiders}
	}
	log.SetOutput(out)
}

// hidingWriter relies on getting each message in one Write, as a logger gives it.
type hidingWriter struct {
	out    io.Writer
	hiders []*Hider
}

func (w *hidingWriter) Write(p []byte) (int, error) {
	text := string(p)
	for _, s := range w.hiders {
		text = s.Hide(text)
	}
	if _, err := io.WriteString(w.out, text); err != nil {
		return 0, err
	}
	return len(p), nil
}
