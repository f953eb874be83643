package s3

import (
	"bytes"
	"context"
	"crypto/md5"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"io"
	"io/fs"
	"net/http"

	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
)

// writeID is the metadata that tells one write of an object from any other. A
// request that is sent again, since its reply was lost, may be refused because the
// first succeeded.
const writeID = "sluice-write"

// Create implements [mapreduce.Storage]. The object appears when it is closed, and
// it is Close that finds the name taken.
func (s *Storage) Create(ctx context.Context, name string) (io.WriteCloser, error) {
	w, err := s.newWriter(ctx, name)
	if err != nil {
		return nil, err
	}
	w.end = func() error {
		if w.ticket.Upload == "" {
			return taken(w.object, s.put(ctx, w.object, w.part, sdk.PutObjectInput{IfNoneMatch: new("*")}))
		}
		if err := w.sendRest(); err != nil {
			return err
		}
		return taken(w.object, s.complete(ctx, w.object, w.ticket, new("*")))
	}
	return w, nil
}

func taken(o object, err error) error {
	if hasStatus(err, http.StatusPreconditionFailed) {
		return &fs.PathError{Op: "create", Path: o.String(), Err: fs.ErrExist}
	}
	return err
}

// MkdirAll implements [mapreduce.Storage]. It writes the empty object that marks a folder.
func (s *Storage) MkdirAll(ctx context.Context, dir string) error {
	o, err := parse(dir)
	if err != nil || o.key == "" {
		return err
	}
	return s.put(ctx, object{o.bucket, o.prefix()}, nil, sdk.PutObjectInput{})
}

// Swap implements [mapreduce.Uploader].
func (s *Storage) Swap(ctx context.Context, name, old, text string) error {
	o, err := parse(name)
	if err != nil {
		return err
	}
	r := &reader{ctx: ctx, client: s.client, object: o}
	now, err := io.ReadAll(io.LimitReader(r, int64(len(old))+1))
	switch _ = r.Close(); {
	case err != nil:
		return err
	case string(now) != old:
		return notExist(o)
	case text != "":
		err = s.put(ctx, o, []byte(text), sdk.PutObjectInput{IfMatch: &r.etag})
	default:
		if err = s.removeOne(ctx, o, &r.etag); hasStatus(err, http.StatusNotImplemented) {
			err = s.removeOne(ctx, o, nil)
		}
	}
	if hasStatus(err, http.StatusPreconditionFailed) {
		return notExist(o)
	}
	return err
}

// put writes a whole object, if the conditions hold.
func (s *Storage) put(ctx context.Context, o object, data []byte, conditions sdk.PutObjectInput) error {
	id, sum := rand.Text(), checksum(data)
	_, err := call(ctx, s.client, o, (*sdk.Client).PutObject, func() *sdk.PutObjectInput {
		in := conditions
		in.Bucket, in.Key, in.Body, in.ContentMD5, in.Metadata = &o.bucket, &o.key, bytes.NewReader(data), &sum, map[string]string{writeID: id}
		return &in
	})
	if hasStatus(err, http.StatusPreconditionFailed) {
		return s.unlessWritten(ctx, o, id, err)
	}
	return err
}

// unlessWritten returns the refusal of a write, unless that write made the object.
func (s *Storage) unlessWritten(ctx context.Context, o object, id string, refused error) error {
	head, err := s.head(ctx, o)
	switch {
	case errors.Is(err, fs.ErrNotExist) || err == nil && head.Metadata[writeID] != id:
		return refused
	default:
		return err
	}
}

func checksum(data []byte) string {
	sum := md5.Sum(data)
	return base64.StdEncoding.EncodeToString(sum[:])
}
