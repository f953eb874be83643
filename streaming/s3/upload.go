package s3

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/mapreduce"
)

// multipart is what a ticket holds: all that it takes to complete a multipart upload.
type multipart struct {
	Upload string   `json:"upload"`
	Write  string   `json:"write"` // see writeID
	Parts  []string `json:"parts"` // their ETags
}

// Upload implements [mapreduce.Uploader], by a multipart upload.
func (s *Storage) Upload(ctx context.Context, name string) (mapreduce.Upload, error) {
	w, err := s.newWriter(ctx, name)
	if err != nil {
		return nil, err
	}
	w.end = w.sendRest
	return w, nil
}

// Finish implements [mapreduce.Uploader].
func (s *Storage) Finish(ctx context.Context, name, ticket string) error {
	o, err := parse(name)
	if err != nil {
		return err
	}
	var t multipart
	if json.Unmarshal([]byte(ticket), &t) != nil || t.Upload == "" || t.Write == "" {
		return fmt.Errorf("%s: the ticket of its upload is damaged", o)
	}
	return s.complete(ctx, o, t, nil)
}

// lookAgain is how often to look for the object of an upload that is gone: an
// earlier request may still be putting it together.
const lookAgain = 5

func (s *Storage) complete(ctx context.Context, o object, t multipart, ifNoneMatch *string) error {
	var parts types.CompletedMultipartUpload
	for i, etag := range t.Parts {
		parts.Parts = append(parts.Parts, types.CompletedPart{PartNumber: new(int32(i + 1)), ETag: &etag})
	}
	_, refused := call(ctx, s.client, o, (*sdk.Client).CompleteMultipartUpload, func() *sdk.CompleteMultipartUploadInput {
		return &sdk.CompleteMultipartUploadInput{Bucket: &o.bucket, Key: &o.key, UploadId: &t.Upload, MultipartUpload: &parts, IfNoneMatch: ifNoneMatch}
	})
	if _, answered := errors.AsType[*refusal](refused); !answered {
		return refused
	}
	for looks := 1; ; looks++ {
		err := s.unlessWritten(ctx, o, t.Write, refused)
		if !errors.Is(err, fs.ErrNotExist) && !hasStatus(err, http.StatusBadRequest) || looks == lookAgain {
			return err
		}
		if err := sleep(ctx, pause(looks)); err != nil {
			return err
		}
	}
}

// Discard implements [mapreduce.Uploader].
func (s *Storage) Discard(ctx context.Context, dir string) error {
	o, err := parse(dir)
	if err != nil {
		return err
	}
	in := sdk.ListMultipartUploadsInput{Bucket: &o.bucket, Prefix: optional(o.prefix())}
	for aborted := map[string]bool{}; ; {
		out, err := call(ctx, s.client, o, (*sdk.Client).ListMultipartUploads, func() *sdk.ListMultipartUploadsInput { return new(in) })
		if err != nil {
			return err
		}
		if len(out.Uploads) == 0 && in.Prefix != nil && isMinIO(out) { // it takes a prefix for a whole key
			in.Prefix = nil
			continue
		}
		own := slices.DeleteFunc(out.Uploads, func(u types.MultipartUpload) bool {
			return !strings.HasPrefix(aws.ToString(u.Key), o.prefix()) || aborted[aws.ToString(u.UploadId)]
		})
		err = storage.InParallel(ctx, len(own), func(ctx context.Context, i int) error {
			return s.abort(ctx, object{o.bucket, aws.ToString(own[i].Key)}, aws.ToString(own[i].UploadId))
		})
		if err != nil || !aws.ToBool(out.IsTruncated) {
			return err
		}
		// Not every server takes its own markers, so a page is asked for until it has nothing new.
		for _, upload := range own {
			aborted[aws.ToString(upload.UploadId)] = true
		}
		if len(own) == 0 {
			if aws.ToString(out.NextUploadIdMarker) == aws.ToString(in.UploadIdMarker) {
				return fmt.Errorf("%s: the server cut a listing short, and gave no way to go on", o)
			}
			in.KeyMarker, in.UploadIdMarker = out.NextKeyMarker, out.NextUploadIdMarker
		}
	}
}

func isMinIO(out *sdk.ListMultipartUploadsOutput) bool {
	reply, ok := awsmiddleware.GetRawResponse(out.ResultMetadata).(*smithyhttp.Response)
	return ok && strings.HasPrefix(reply.Header.Get("Server"), "MinIO")
}

func (s *Storage) abort(ctx context.Context, o object, upload string) error {
	_, err := call(ctx, s.client, o, (*sdk.Client).AbortMultipartUpload, func() *sdk.AbortMultipartUploadInput {
		return &sdk.AbortMultipartUploadInput{Bucket: &o.bucket, Key: &o.key, UploadId: &upload}
	})
	return unlessMissing(err)
}
