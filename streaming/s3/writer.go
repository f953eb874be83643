package s3

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io/fs"
	"math"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/sluice/sluice/internal/shuffle/mem"
)

const (
	// Parts start at the least size that S3 takes, and double after each thousand,
	// so that its limit of ten thousand comes after terabytes.
	firstPartSize = 5 << 20
	partsPerSize  = 1000
	maxParts      = 10_000
	// maxSending is the most parts of one file that are on their way at once.
	maxSending = 4
	// abortTime bounds giving up an upload that has failed.
	abortTime = 5 * time.Second
)

func partSize(number int) int {
	return int(min(int64(firstPartSize)<<(number/partsPerSize), math.MaxInt32))
}

// writer sends an object in parts, while the next is being filled.
type writer struct {
	ctx   context.Context
	store *Storage
	object
	end func() error // what Close does

	part    []byte
	sending []*sending // the oldest first
	ticket  multipart
	err     error
	close   func() error
}

// sending is a part on its way.
type sending struct {
	data []byte
	etag string
	err  error
	done chan struct{}
}

func (s *Storage) newWriter(ctx context.Context, name string) (*writer, error) {
	o, err := parse(name)
	w := &writer{ctx: ctx, store: s, object: o}
	w.close = sync.OnceValue(w.finish)
	return w, err
}

func (w *writer) parts() int { return len(w.ticket.Parts) + len(w.sending) }

func (w *writer) Write(p []byte) (int, error) {
	rest := p
	for len(rest) > 0 && w.err == nil {
		size := partSize(w.parts())
		if len(w.part) == size {
			w.err = w.send()
			continue
		}
		n := min(len(rest), size-len(w.part))
		if need := len(w.part) + n; need > cap(w.part) {
			w.err = w.grow(min(max(need, 4*cap(w.part)), size))
		}
		w.part, rest = append(w.part, rest[:n]...), rest[n:]
	}
	return len(p) - len(rest), w.err
}

// grow makes room in the part. A small file never needs a whole one.
func (w *writer) grow(size int) error {
	if w.parts() > 0 {
		size = partSize(w.parts())
	}
	err := mem.Reserve(w.ctx, mem.Uploading, int64(size)*int64(len(w.sending)+1))
	w.part = append(make([]byte, 0, size), w.part...)
	return err
}

// send starts the part on its way. If the task's memory holds no further one, it
// waits for the oldest and takes its buffer.
func (w *writer) send() error {
	if w.parts() == maxParts {
		return fmt.Errorf("%s is larger than an object can be: use more reducers", w.object)
	}
	if err := w.start(); err != nil {
		return err
	}
	part, number, upload := &sending{data: w.part, done: make(chan struct{})}, int32(w.parts()+1), w.ticket.Upload
	go func() {
		defer close(part.done)
		sum := checksum(part.data)
		out, err := call(w.ctx, w.store.client, w.object, (*sdk.Client).UploadPart, func() *sdk.UploadPartInput {
			return &sdk.UploadPartInput{Bucket: &w.bucket, Key: &w.key, UploadId: &upload, PartNumber: &number, Body: bytes.NewReader(part.data), ContentMD5: &sum}
		})
		if part.err = err; err == nil {
			part.etag = aws.ToString(out.ETag)
		}
	}()
	w.part, w.sending = nil, append(w.sending, part)
	room := min(mem.Share(w.ctx)/2/int64(partSize(w.parts()))-1, maxSending)
	for len(w.sending) > int(max(room, 0)) {
		if err := w.awaitOldest(); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) start() error {
	if w.ticket.Upload != "" {
		return nil
	}
	id := rand.Text()
	out, err := call(w.ctx, w.store.client, w.object, (*sdk.Client).CreateMultipartUpload, func() *sdk.CreateMultipartUploadInput {
		return &sdk.CreateMultipartUploadInput{Bucket: &w.bucket, Key: &w.key, Metadata: map[string]string{writeID: id}}
	})
	if err == nil {
		w.ticket = multipart{Upload: aws.ToString(out.UploadId), Write: id}
	}
	return err
}

func (w *writer) awaitOldest() error {
	oldest := w.sending[0]
	<-oldest.done
	w.sending[0] = nil
	w.sending, w.part, w.ticket.Parts = w.sending[1:], oldest.data[:0], append(w.ticket.Parts, oldest.etag)
	return oldest.err
}

// sendRest sends the last part, which may be empty if it is the only one, and waits for all.
func (w *writer) sendRest() error {
	err := w.send()
	for len(w.sending) > 0 && err == nil {
		err = w.awaitOldest()
	}
	return err
}

func (w *writer) Close() error { return w.close() }

func (w *writer) finish() error {
	err := cmp.Or(w.err, context.Cause(w.ctx))
	if err == nil {
		err = w.end()
	}
	for len(w.sending) > 0 {
		_ = w.awaitOldest() // an earlier error is the cause
	}
	if w.part, w.err = nil, fs.ErrClosed; err != nil && w.ticket.Upload != "" {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(w.ctx), abortTime)
		defer cancel()
		_ = w.store.abort(ctx, w.object, w.ticket.Upload) // or Discard finds it
	}
	return err
}

// Ticket implements mapreduce.Upload.
func (w *writer) Ticket() string {
	text, _ := json.Marshal(w.ticket) // it holds only strings
	return string(text)
}
