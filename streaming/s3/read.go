package s3

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
)

// Open implements [mapreduce.Storage]. If the connection drops, reading goes on in
// the same version of the object, or fails.
func (s *Storage) Open(ctx context.Context, name string, offset int64) (io.ReadCloser, error) {
	o, err := parse(name)
	if err != nil {
		return nil, err
	}
	r := &reader{ctx: ctx, client: s.client, object: o, offset: offset}
	if err := r.request(); err != nil {
		return nil, err
	}
	return r, nil
}

// ReadRange fills p from the version of an object that has the given ETag. The
// error matches fs.ErrNotExist if that version is gone.
func (s *Storage) ReadRange(ctx context.Context, name, etag string, p []byte, offset int64) error {
	o, err := parse(name)
	if err != nil || len(p) == 0 {
		return err
	}
	r := &reader{ctx: ctx, client: s.client, object: o, etag: `"` + etag + `"`, offset: offset, end: offset + int64(len(p))}
	defer r.Close() //nolint:errcheck // it never fails
	if _, err = io.ReadFull(r, p); err == io.EOF || err == io.ErrUnexpectedEOF {
		return notExist(o)
	}
	return err
}

// reader reads one version of an object.
type reader struct {
	ctx    context.Context
	client *client
	object
	etag        string // empty until the first reply
	offset, end int64  // end is 0 until the first reply, for all of the object
	body        io.ReadCloser
}

func (r *reader) request() error {
	var span string
	if r.end > 0 {
		span = fmt.Sprintf("bytes=%d-%d", r.offset, r.end-1)
	} else if r.offset > 0 {
		span = fmt.Sprintf("bytes=%d-", r.offset)
	}
	out, err := call(r.ctx, r.client, r.object, (*sdk.Client).GetObject, func() *sdk.GetObjectInput {
		return &sdk.GetObjectInput{Bucket: &r.bucket, Key: &r.key, Range: optional(span), IfMatch: optional(r.etag)}
	})
	switch {
	case hasStatus(err, http.StatusRequestedRangeNotSatisfiable) && r.etag == "":
		r.body, r.end = http.NoBody, r.offset
		return nil
	case hasStatus(err, http.StatusPreconditionFailed), hasStatus(err, http.StatusRequestedRangeNotSatisfiable):
		return r.replaced()
	case err != nil:
		return err
	case r.etag != "" && strings.Trim(aws.ToString(out.ETag), `"`) != strings.Trim(r.etag, `"`): // the server ignores If-Match
		err = r.replaced()
	case r.offset > 0 && !strings.HasPrefix(aws.ToString(out.ContentRange), fmt.Sprintf("bytes %d-", r.offset)), out.ContentLength == nil:
		err = fmt.Errorf("%s: the server did not send the range of bytes that was asked for", r.object)
	}
	if err != nil {
		_ = out.Body.Close()
		return err
	}
	if r.body, r.etag = out.Body, aws.ToString(out.ETag); r.end == 0 {
		r.end = r.offset + *out.ContentLength
	}
	return nil
}

func (r *reader) replaced() error {
	return &refusal{r.object, http.StatusNotFound, "PreconditionFailed", "the object was replaced while it was being read"}
}

func (r *reader) Read(p []byte) (int, error) {
	for failures := 1; ; failures++ {
		if r.body == nil {
			if err := r.request(); err != nil {
				return 0, err
			}
		}
		if r.offset >= r.end {
			return 0, io.EOF
		}
		n, err := r.body.Read(p[:min(int64(len(p)), r.end-r.offset)])
		if r.offset += int64(n); n > 0 || err == nil {
			return n, nil // an error comes again with the next read
		}
		if _ = r.Close(); failures == attempts {
			return 0, describe(r.object, err)
		}
		if err := sleep(r.ctx, pause(failures)); err != nil {
			return 0, err
		}
	}
}

func (r *reader) Close() error {
	if r.body != nil {
		_ = r.body.Close() // every byte that was read has been checked
		r.body = nil
	}
	return nil
}
