//go:build !(linux || darwin)

package storage

import (
	"context"
	"errors"
	"os"
)

// CopyProtection copies only the mode here, so the folder from always stays.
func (d Disk) CopyProtection(ctx context.Context, from, to string) error {
	info, err := d.Stat(ctx, from)
	if err != nil {
		return err
	}
	if to, err = localPath(to); err != nil {
		return err
	}
	return errors.Join(errors.ErrUnsupported, os.Chmod(to, info.Mode()&^0o077|0o700))
}
