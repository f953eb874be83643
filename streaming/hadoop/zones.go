package hadoop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/files/storage"
)

// checkZones refuses a job whose tasks would need the key of an encryption zone. Under
// Kerberos they have only tokens, which Sluice cannot show to a key server.
func (s *submission) checkZones(ctx context.Context) error {
	if s.hadoop.local || !strings.EqualFold(s.hadoop.conf["hadoop.security.authentication"], "kerberos") {
		return nil
	}
	folders := []string{s.Options.Output, s.hadoop.conf[stagingSetting]}
	if !s.FS.OnCluster(s.Options.Output) {
		folders[1] = cmp.Or(folders[1], storage.Join(s.hadoop.conf["fs.defaultFS"], "tmp"))
	}
	for _, path := range s.paths() {
		parent, _ := storage.Parent(path)
		folders = append(folders, parent)
	}
	slices.Sort(folders)
	for _, folder := range slices.Compact(folders) {
		store, _ := s.FS.For(folder)
		zones, ok := store.(interface {
			EncryptionZone(context.Context, string) (string, error)
		})
		if !ok {
			continue
		}
		// A folder that is yet to be made has the zone of the one above it.
		zone, err := zones.EncryptionZone(ctx, folder)
		if zone != "" {
			return fmt.Errorf("%s is in the encryption zone %s, whose keys tasks cannot fetch on a cluster with Kerberos: use run, or a folder outside the zone", folder, zone)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	return nil
}
