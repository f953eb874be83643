package hadoop

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/hadoop/contract"
)

const (
	binaryName      = "sluice-worker"
	stagingName     = "staging"     // in the shipDir, under the local job runner and for a dry run
	assignmentsName = "assignments" // in the staging folder
)

// shipDir is a private folder that holds what every task finds in its working folder.
type shipDir struct {
	dir   string
	names []string
}

func (d *shipDir) write(name string, data []byte) error {
	d.names = append(d.names, name)
	return os.WriteFile(filepath.Join(d.dir, name), data, 0o600)
}

func (d *shipDir) link(ctx context.Context, name, target string) error {
	d.names = append(d.names, name)
	return link(ctx, target, filepath.Join(d.dir, name))
}

// link makes a local file appear under another name.
func link(ctx context.Context, target, name string) error {
	if os.MkdirAll(filepath.Dir(name), 0o700) == nil && os.Symlink(target, name) == nil {
		return nil
	}
	_, err := copyFile(ctx, storage.Disk{}, target, name) // Windows may not allow links
	return err
}

func (s *submission) packManifest(ctx context.Context) error {
	m := &s.manifest
	m.MaxBad, m.Compress, m.Params = s.MostBad(), s.Options.Compress, map[string]string{}
	m.MaxBadShare, m.Profile = s.Options.MaxBadShare, s.engine.Profile != nil
	m.Partition, m.Secrets = s.Options.Partition, map[string]string{}
	if s.out.direct {
		m.Output = s.out.dir
	}
	if !s.dry {
		m.Reports = s.staging
	}
	m.Required = s.required()
	delete(m.Required, markSuccess)           // which a dry run leaves to Hadoop
	if s.out.direct || s.Job.Reducer != nil { // the mappers name their files, or have none
		m.Assignments = nil
	}
	for _, p := range s.Job.Params {
		value, given := s.Options.Params[p.Name]
		if !given && !p.Secret {
			// A default such as today's date must not be worked out again on each node.
			value, given = p.DefaultText()
		}
		switch {
		case !given:
		case p.Secret:
			if m.Secrets[p.Name] = storage.Join(s.staging, contract.SecretFile(p.Name)); s.dry {
				continue // the script writes it
			}
			if _, err := storage.WriteFile(ctx, s.FS, m.Secrets[p.Name], strings.NewReader(value)); err != nil {
				return err
			}
		default:
			m.Params[p.Name] = value
		}
	}
	return s.ship.write(contract.ManifestFile, contract.Encode(*m))
}
