package hadoop

import (
	"bytes"
	"context"
	"log/slog"
	"maps"
	"sync"
	"time"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/hadoop/conf"
	"github.com/sluice/sluice/internal/hadoop/contract"
	"github.com/sluice/sluice/internal/spec/usage"
	"github.com/sluice/sluice/mapreduce"
)

// Storage gives stores without those that jobs with these settings leave to Hadoop,
// as they do buckets whose endpoint or credentials are in Hadoop's configuration.
// A flow calls it before it opens anything itself.
func (e Engine) Storage(stores map[string]mapreduce.Storage, settings ...map[string]string) (map[string]mapreduce.Storage, error) {
	h, err := find(e, conf.Merge(append(settings, e.Settings)...))
	if err != nil {
		return underHadoop(stores, e.Settings) // the first job says what is wrong
	}
	return underHadoop(stores, h.conf)
}

func underHadoop(stores map[string]mapreduce.Storage, site map[string]string) (map[string]mapreduce.Storage, error) {
	stores = maps.Clone(stores)
	for scheme, store := range stores {
		d, ok := store.(contract.Delegable)
		if !ok {
			continue
		}
		own, err := d.UnderHadoop(site)
		if err != nil {
			return nil, usage.Errorf("%w", err)
		}
		if stores[scheme] = own; own == nil {
			delete(stores, scheme)
		}
	}
	return stores, nil
}

// settleStorage leaves in s.FS only what this job opens without Hadoop. The commands
// of a dry run have no way to pass credentials on.
func (s *submission) settleStorage() (err error) {
	if s.FS, err = underHadoop(s.FS, s.hadoop.conf); s.dry {
		maps.DeleteFunc(s.FS, func(_ string, store mapreduce.Storage) bool {
			_, ok := store.(contract.Delegable)
			return ok
		})
	}
	return err
}

// delegated reports whether tasks open name with the access that submit gives them.
func (s *submission) delegated(name string) bool {
	store, _ := s.FS.For(name)
	_, ok := store.(contract.Delegable)
	return ok
}

// renewEvery is how often submit looks whether its credentials have been renewed.
const renewEvery = 30 * time.Second

// delegate gives the tasks access to the buckets that they read or write, for as
// long as the job runs.
func (s *submission) delegate(ctx context.Context) error {
	s.manifest.Access = map[string]string{}
	for _, name := range append(s.paths(), s.manifest.Uploads.Folders[""]) {
		scheme := storage.Scheme(name)
		if s.manifest.Access[scheme] != "" || !s.delegated(name) {
			continue
		}
		dir := storage.Join(s.staging, contract.AccessFolder(scheme))
		s.manifest.Access[scheme] = dir
		a := &access{from: s.FS[scheme].(contract.Delegable), store: s.FS, dir: dir}
		if err := a.send(ctx); err != nil {
			return err
		}
		ctx, stop := context.WithCancel(ctx)
		var renewing sync.WaitGroup
		renewing.Go(func() { a.renew(ctx, s.Options.Logger) })
		s.atEnd(func(context.Context) { stop(); renewing.Wait() })
	}
	return nil
}

// access is the access to one storage, as the tasks find it.
type access struct {
	from  contract.Delegable
	store storage.Mux
	dir   string
	sent  []byte
	count int
}

func (a *access) send(ctx context.Context) error {
	now, err := a.from.Access(ctx)
	if err != nil || bytes.Equal(now, a.sent) {
		return err
	}
	a.count++
	if err = contract.WriteAccess(ctx, a.store, a.dir, a.count, now); err == nil {
		a.sent = now
	}
	return err
}

func (a *access) renew(ctx context.Context, log *slog.Logger) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(renewEvery):
		}
		if err := a.send(ctx); err != nil && ctx.Err() == nil {
			log.Warn("the tasks' credentials were not renewed", "cause", err)
		}
	}
}
