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
	stagingName     = "staging"     // in the kit, under the local job runner and for a dry run
	assignmentsName = "assignments" // in the staging folder
)

// kit is a private folder that holds what every task finds in its working folder.
type kit struct {
	dir     string
	shipped []string
}

func (k *kit) write(name string, data []byte) error {
	k.shipped = append(k.shipped, name)
	return os.WriteFile(filepath.Join(k.dir, name), data, 0o600)
}

func (k *kit) link(ctx context.Context, name, target string) error {
	k.shipped = append(k.shipped, name)
	return link(ctx, target, filepath.Join(k.dir, name))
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
	m.MaxBad, m.Compress, m.Params = s.Options.MaxBad, s.Options.Compress, map[string]string{}
	m.Secrets = map[string]string{}
	if s.out.direct {
		m.Output = s.out.dir
	}
	if !s.dry {
		m.Reports = s.staging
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
	return s.kit.write(contract.ManifestFile, contract.Encode(*m))
}
