package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
)

// pageKeys is the most that one request lists or removes.
const pageKeys = 1000

// emrMarker ends the key of the empty object by which EMR marks a folder.
const emrMarker = "_$folder$"

func (s *Storage) head(ctx context.Context, o object) (*sdk.HeadObjectOutput, error) {
	return call(ctx, s.client, o, (*sdk.Client).HeadObject, func() *sdk.HeadObjectInput {
		return &sdk.HeadObjectInput{Bucket: &o.bucket, Key: &o.key}
	})
}

// headDuring looks for the object o while list looks into the folder of that name.
// It gives nil if there is none.
func (s *Storage) headDuring(ctx context.Context, o object, list func()) (head *sdk.HeadObjectOutput, err error) {
	var wg sync.WaitGroup
	if o.key != "" {
		wg.Go(func() { head, err = s.head(ctx, o) })
	}
	list()
	wg.Wait()
	if hasStatus(err, http.StatusBadRequest) { // a reply with no body may not name the region, which the listing has learnt
		head, err = s.head(ctx, o)
	}
	return head, unlessMissing(err)
}

// Stat implements [mapreduce.Storage]. A name that ends in a slash is a folder's.
func (s *Storage) Stat(ctx context.Context, name string) (fs.FileInfo, error) {
	o, err := parse(name)
	if err != nil {
		return nil, err
	}
	var first page
	var listErr error
	head, headErr := s.headDuring(ctx, o, func() { first, listErr = s.page(ctx, o, "", 1, nil) })
	isDir := listErr == nil && (len(first.objects) > 0 || o.key == "")
	switch {
	case listErr != nil && (head == nil || !errors.Is(listErr, fs.ErrPermission)):
		return nil, listErr
	case headErr != nil && (!isDir || !errors.Is(headErr, fs.ErrPermission)):
		return nil, headErr
	case isDir && head != nil && aws.ToInt64(head.ContentLength) > 0 && !strings.HasSuffix(name, "/"):
		return nil, fmt.Errorf("%s is both an object and a folder: end it with / to mean the folder, or rename the object", o)
	case isDir:
		return info{name: path.Base(o.key), isDir: true}, nil
	case head == nil:
		return nil, notExist(o)
	}
	return info{name: path.Base(o.key), size: aws.ToInt64(head.ContentLength), modified: aws.ToTime(head.LastModified), etag: aws.ToString(head.ETag)}, nil
}

// List implements [mapreduce.Storage]. It leaves out the empty objects that mark
// folders. Where there are both an object "a" and keys below "a/",
// it gives a file and a folder of that name.
func (s *Storage) List(ctx context.Context, dir string) ([]fs.FileInfo, error) {
	o, err := parse(dir)
	if err != nil {
		return nil, err
	}
	var infos []fs.FileInfo
	exists, folders := o.key == "", map[string]bool{}
	err = s.pages(ctx, o, "/", func(p page) error {
		exists = exists || len(p.objects)+len(p.folders) > 0
		for _, prefix := range p.folders {
			name := strings.TrimSuffix(strings.TrimPrefix(prefix, o.prefix()), "/")
			if name == "" {
				return fmt.Errorf("%s has two slashes in a row, so no path can name what it holds: rename those objects", object{o.bucket, prefix})
			}
			if !folders[name] {
				folders[name], infos = true, append(infos, info{name: name, isDir: true})
			}
		}
		for _, file := range p.objects {
			file.name = strings.TrimPrefix(file.name, o.prefix())
			infos = append(infos, file)
		}
		return nil
	})
	if err == nil && !exists {
		err = notExist(o)
	}
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(infos, func(i fs.FileInfo) bool {
		marker := !i.IsDir() && i.Size() == 0 && (folders[i.Name()] || strings.HasSuffix(i.Name(), emrMarker))
		return marker || i.Name() == "" || i.Name() == "." || i.Name() == ".."
	}), nil
}

// page is one reply to a listing. Its names are whole keys.
type page struct {
	objects []info
	folders []string
	next    *string // nil on the last
}

// pages lists what lies in o: at any depth, or with the delimiter "/" at the first.
func (s *Storage) pages(ctx context.Context, o object, delimiter string, visit func(page) error) error {
	for token := (*string)(nil); ; {
		p, err := s.page(ctx, o, delimiter, pageKeys, token)
		if err != nil {
			return err
		}
		if err := visit(p); err != nil || p.next == nil {
			return err
		}
		token = p.next
	}
}

// page gives the next page that holds anything, or the last. Among deleted
// versions a server may find nothing for several.
func (s *Storage) page(ctx context.Context, o object, delimiter string, most int32, token *string) (p page, _ error) {
	for p.next = token; ; {
		out, err := call(ctx, s.client, o, (*sdk.Client).ListObjectsV2, func() *sdk.ListObjectsV2Input {
			return &sdk.ListObjectsV2Input{
				Bucket: &o.bucket, Prefix: optional(o.prefix()), Delimiter: optional(delimiter), MaxKeys: &most, ContinuationToken: p.next,
				EncodingType: types.EncodingTypeUrl, // XML cannot carry every key
			}
		})
		if err != nil {
			return p, err
		}
		for _, c := range out.Contents {
			p.objects = append(p.objects, info{
				name: decodeKey(c.Key, out.EncodingType), size: aws.ToInt64(c.Size), modified: aws.ToTime(c.LastModified), etag: aws.ToString(c.ETag),
			})
		}
		for _, c := range out.CommonPrefixes {
			p.folders = append(p.folders, decodeKey(c.Prefix, out.EncodingType))
		}
		if !aws.ToBool(out.IsTruncated) {
			p.next = nil
			return p, nil
		}
		if next := aws.ToString(out.NextContinuationToken); next == "" || next == aws.ToString(p.next) {
			return p, fmt.Errorf("%s: the server cut a listing short, and gave no way to go on", o)
		}
		if p.next = out.NextContinuationToken; len(p.objects)+len(p.folders) > 0 {
			return p, nil
		}
	}
}

// decodeKey undoes the encoding that a reply says it has used.
func decodeKey(key *string, encoding types.EncodingType) string {
	if encoding != types.EncodingTypeUrl {
		return aws.ToString(key)
	}
	decoded, _ := url.QueryUnescape(aws.ToString(key))
	return cmp.Or(decoded, aws.ToString(key))
}

func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
