package s3

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"regexp"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// refusal is an error that the server sent.
type refusal struct {
	object
	status        int
	code, message string
}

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
		return r.status == http.StatusNotFound && r.code != "NoSuchBucket"
	case fs.ErrPermission:
		return r.code == "AccessDenied" || r.code == "Forbidden"
	case fs.ErrInvalid:
		return r.code == "KeyTooLongError"
	}
	return false
}

func describe(o object, err error) error {
	api, answered := errors.AsType[smithy.APIError](err)
	if !answered {
		// Not wrapped: the EOF of a dropped connection must not pass for a file's.
		return fmt.Errorf("%s: %v", o, err)
	}
	return &refusal{o, responseIn(err).StatusCode, api.ErrorCode(), api.ErrorMessage()}
}

func hasStatus(err error, status int) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && r.status == status
}

// responseIn gives the reply that caused an error of the SDK, or an empty one.
func responseIn(err error) *http.Response {
	r, ok := errors.AsType[interface {
		error
		HTTPResponse() *smithyhttp.Response
	}](err)
	if !ok || r.HTTPResponse() == nil || r.HTTPResponse().Response == nil {
		return &http.Response{}
	}
	return r.HTTPResponse().Response
}

// regionIn gives the region of the bucket, if a refusal names it.
func regionIn(err error) string {
	if region := responseIn(err).Header.Get("X-Amz-Bucket-Region"); region != "" {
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
	status := responseIn(err).StatusCode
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
