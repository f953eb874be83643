package hdfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"

	gohdfs "github.com/colinmarc/hdfs/v2"

	"github.com/sluice/sluice/streaming/hdfs/internal/namenode"
)

const (
	aclBit        = 1 << 12 // of a permission, before Hadoop 3
	aclFlag       = 0x01
	snapshotsFlag = 0x08
)

// MkdirPrivate makes a folder that only its owner can enter. Missing folders
// above it are made as by [Storage.MkdirAll].
func (s *Storage) MkdirPrivate(ctx context.Context, dir string) error {
	svc, name, err := s.locate(dir)
	if err == nil {
		err = svc.mkdirAll(ctx, path.Dir(name))
	}
	if err == nil {
		err = do(ctx, svc, func(c *gohdfs.Client) error { return c.Mkdir(name, 0o700) })
	}
	return pathError("mkdir", dir, err)
}

// EncryptionZone gives the path of the zone that holds a file or folder, or "" for none.
func (s *Storage) EncryptionZone(ctx context.Context, name string) (zone string, _ error) {
	svc, path, err := s.locate(name)
	if err == nil {
		zone, err = call(ctx, svc, func(*gohdfs.Client) (string, error) { return svc.names.EncryptionZone(path) })
	}
	return zone, pathError("stat", name, err)
}

// CopyProtection gives the folder to the owner, group, mode and ACL of from. The
// error matches [errors.ErrUnsupported] if it may not, or if from also has a quota,
// snapshots, extended attributes or a policy of its own. It refuses folders in
// different encryption zones.
func (s *Storage) CopyProtection(ctx context.Context, from, to string) error {
	svc, fromPath, err1 := s.locate(from)
	_, toPath, err2 := s.locate(to)
	err := cmp.Or(err1, err2)
	if err == nil {
		err = do(ctx, svc, func(c *gohdfs.Client) error { return copyProtection(c, svc.names, fromPath, toPath) })
	}
	return pathError("keep the protection of", from, err)
}

func copyProtection(c *gohdfs.Client, names *namenode.Client, from, to string) error {
	zone, err1 := names.EncryptionZone(from)
	toZone, err2 := names.EncryptionZone(to)
	oldInfo, err3 := c.Stat(from)
	newInfo, err4 := c.Stat(to)
	if err := cmp.Or(err1, err2, err3, err4); err != nil {
		return err
	}
	if zone != toZone {
		return fmt.Errorf("%s is the root of an encryption zone, and a result is first written beside its place; name a folder inside it", zone)
	}
	old, now := status(oldInfo), status(newInfo)
	if err := copyAccess(c, from, to, old, now); errors.Is(err, fs.ErrPermission) {
		return errors.ErrUnsupported
	} else if err != nil {
		return err
	}
	// Where the NameNode will not say, the folder is taken to have them.
	quota, err1 := names.HasQuota(from)
	attributes, err2 := c.ListXAttrs(from)
	if err := cmp.Or(err1, err2); namenode.Unanswered(err) {
		return err
	} else if err != nil || quota || len(attributes) > 0 || old.GetFlags()&snapshotsFlag != 0 ||
		old.GetStoragePolicy() != now.GetStoragePolicy() || old.GetEcPolicy().GetId() != now.GetEcPolicy().GetId() {
		return errors.ErrUnsupported
	}
	return nil
}

func copyAccess(c *gohdfs.Client, from, to string, old, now *gohdfs.FileStatus) error {
	// The owner must be able to clean up.
	mode := func(s *gohdfs.FileStatus) fs.FileMode { return fs.FileMode(s.GetPermission().GetPerm()&0o1777 | 0o700) }
	if !hasACL(old) && !hasACL(now) && mode(old) == mode(now) && old.GetGroup() == now.GetGroup() && old.GetOwner() == now.GetOwner() {
		return nil
	}
	// It stays private if one of the steps is denied.
	err := c.Chmod(to, 0o700)
	if err == nil && old.GetGroup() != now.GetGroup() {
		err = c.Chown(to, "", old.GetGroup())
	}
	if err == nil && hasACL(now) {
		err = c.RemoveAcl(to)
	}
	if err == nil && hasACL(old) {
		var acl *gohdfs.AclStatus
		if acl, err = c.GetAclStatus(from); err == nil {
			err = c.ModifyAclEntries(to, acl.Entries)
		}
	}
	if err == nil {
		err = c.Chmod(to, mode(old)) // with an ACL, this sets its mask
	}
	if err == nil && old.GetOwner() != now.GetOwner() {
		err = c.Chown(to, old.GetOwner(), "")
	}
	return err
}

func hasACL(s *gohdfs.FileStatus) bool {
	return s.GetFlags()&aclFlag != 0 || s.GetPermission().GetPerm()&aclBit != 0
}
