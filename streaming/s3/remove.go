package s3

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode"

	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/sluice/sluice/internal/files/storage"
)

// RemoveAll implements [mapreduce.Storage].
func (s *Storage) RemoveAll(ctx context.Context, name string) error {
	o, err := parse(name)
	if err != nil {
		return err
	}
	var markers []string
	head, headErr := s.headDuring(ctx, o, func() {
		err = s.pages(ctx, o, "", func(p page) error {
			var keys []string
			for _, file := range p.objects {
				if strings.HasSuffix(file.name, "/") {
					markers = append(markers, file.name)
				} else {
					keys = append(keys, file.name)
				}
			}
			if p.next == nil && len(keys)+len(markers) <= pageKeys {
				slices.Reverse(markers)
				keys, markers = append(keys, markers...), nil
			}
			return s.remove(ctx, o.bucket, keys)
		})
	})
	// A server that keeps real folders removes only an empty one, so markers go last, the deepest first.
	slices.Reverse(markers)
	if head != nil {
		markers = append(markers, o.key)
	}
	for keys := range slices.Chunk(markers, pageKeys) {
		if err == nil {
			err = s.remove(ctx, o.bucket, keys)
		}
	}
	return cmp.Or(err, headErr)
}

// remove removes up to a page of keys with one request. If that fails for any, it
// takes them one at a time, which has retries and names the key.
func (s *Storage) remove(ctx context.Context, bucket string, keys []string) error {
	unfitForXML := func(key string) bool {
		return strings.ContainsFunc(key, func(c rune) bool { return !unicode.IsPrint(c) })
	}
	if len(keys) > 1 && !slices.ContainsFunc(keys, unfitForXML) {
		batch := &types.Delete{Quiet: new(true)}
		for _, key := range keys {
			batch.Objects = append(batch.Objects, types.ObjectIdentifier{Key: &key})
		}
		out, err := call(ctx, s.client, object{bucket: bucket}, (*sdk.Client).DeleteObjects, func() *sdk.DeleteObjectsInput {
			return &sdk.DeleteObjectsInput{Bucket: &bucket, Delete: batch}
		})
		if err == nil && len(out.Errors) == 0 {
			return nil
		}
	}
	files := len(keys)
	for files > 0 && strings.HasSuffix(keys[files-1], "/") {
		files--
	}
	err := storage.InParallel(ctx, files, func(ctx context.Context, i int) error { return s.removeOne(ctx, object{bucket, keys[i]}, nil) })
	for _, marker := range keys[files:] {
		if err == nil {
			err = s.removeOne(ctx, object{bucket, marker}, nil)
		}
	}
	return err
}

func (s *Storage) removeOne(ctx context.Context, o object, ifMatch *string) error {
	_, err := call(ctx, s.client, o, (*sdk.Client).DeleteObject, func() *sdk.DeleteObjectInput {
		return &sdk.DeleteObjectInput{Bucket: &o.bucket, Key: &o.key, IfMatch: ifMatch}
	})
	return unlessMissing(err)
}
