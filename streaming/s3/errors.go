package s3

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/sluice/sluice/internal/files/storage"
)

// refusal is an error that the server sent.
type refusal struct {
	object
	status        int
	code, message string
}

// absent has the codes that say that an object or an upload is not there. Servers
// also answer 404 to a key that they do not know.
var absent = []string{"NoSuchKey", "NotFound", "NoSuchUpload", "NoSuchVersion", "PreconditionFailed"}

func (r *refusal) Error() string {
	if r.code == "NoSuchBucket" {
		return fmt.Sprintf("there is no bucket %s", r.bucket)
	}
	return fmt.Sprintf("%s: the server answered %s: %s", r.object, r.code, r.message)
}

// Is leaves out a missing bucket and bad credentials, which no caller may pass over.
func (r *refusal) Is(target error) bool {
	switch target {
	case fs.ErrNotExist:
		return r.status == http.StatusNotFound && slices.Contains(absent, r.code)
	case fs.ErrPermission:
		return r.code == "AccessDenied" || r.code == "Forbidden"
	case fs.ErrInvalid:
		return r.code == "KeyTooLongError"
	}
	return false
}

func describe(o object, err error) error {
	api, answered := errors.AsType[smithy.APIError](err)
	// No cause is wrapped: the EOF of a dropped connection must not pass for a file's.
	if sent, ok := errors.AsType[*url.Error](err); ok && !answered {
		root, _ := storage.CutRoot(sent.URL)
		return fmt.Errorf("%s: no answer from %s: %v", o, strings.TrimSuffix(root, "/"), sent.Err)
	} else if !answered {
		return fmt.Errorf("%s: %v", o, err)
	}
	// A bucket lists nothing for a prefix that it lacks.
	if op, ok := errors.AsType[*smithy.OperationError](err); ok && op.OperationName == "ListObjectsV2" && api.ErrorCode() == "NotFound" {
		return fmt.Errorf("%s: the server answered 404 to a listing, so it may be no S3 server: check the endpoint", o)
	}
	return &refusal{o, replyIn(err).status, api.ErrorCode(), api.ErrorMessage()}
}

func hasStatus(err error, status int) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && r.status == status
}

type reply struct {
	status int
	header http.Header
}

// replyIn gives the reply that caused an error of the SDK, or an empty one.
func replyIn(err error) reply {
	r, ok := errors.AsType[interface {
		error
		HTTPResponse() *smithyhttp.Response
	}](err)
	if !ok || r.HTTPResponse() == nil || r.HTTPResponse().Response == nil {
		return reply{}
	}
	return reply{r.HTTPResponse().StatusCode, r.HTTPResponse().Header}
}

// regionIn gives the region of the bucket, if a refusal names it.
func regionIn(err error) string {
	if region := replyIn(err).header.Get("X-Amz-Bucket-Region"); region != "" {
		return region
	}
	if api, ok := errors.AsType[smithy.APIError](err); ok && api.ErrorCode() == "AuthorizationHeaderMalformed" {
		if m := regexp.MustCompile(`expecting ['"]([\w-]+)['"]`).FindStringSubmatch(api.ErrorMessage()); m != nil {
			return m[1]
		}
	}
	return ""
}

// retryable adds to the failures that the SDK tries again.
func retryable(err error) aws.Ternary {
	status := replyIn(err).status
	api, answered := errors.AsType[smithy.APIError](err)
	switch {
	case status != 0 && !answered, // the reply was cut short
		status == http.StatusOK, // it began well, and turned into an error
		status == http.StatusTooManyRequests,
		answered && (api.ErrorCode() == "ConditionalRequestConflict" || api.ErrorCode() == "OperationAborted"):
		return aws.TrueTernary
	}
	return aws.UnknownTernary
}

func notExist(o object) error {
	return &fs.PathError{Op: "find", Path: o.String(), Err: fs.ErrNotExist}
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
