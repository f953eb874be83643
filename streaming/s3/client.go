package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/logging"
)

const (
	// attempts is how often a request is tried, unless AWS_MAX_ATTEMPTS says otherwise.
	// The pauses between them come to about half a minute.
	attempts   = 14
	firstPause = 25 * time.Millisecond
	maxPause   = 5 * time.Second
	// unansweredAttempts, which take about a second, are all that a server gets that has
	// never answered: it is more likely misspelt than restarting.
	unansweredAttempts = 6
	// silence is how long a connection may carry nothing before it is given up.
	silence = time.Minute
	// idleConnections covers the reads that a machine with many cores has in flight.
	idleConnections = 256
)

// client makes the SDK's client when it is first needed.
type client struct {
	// given reads the access that another process has handed over, if any.
	given func(context.Context) (access, error)

	regions  sync.Map    // of the buckets that lie outside the configured one
	answered atomic.Bool // whether the server ever has

	mu     sync.Mutex
	api    *sdk.Client
	err    error // of the last attempt to make api
	failed time.Time
}

// connect gives a failure to all who waited for it, since a search for credentials
// that are not there takes seconds.
func (c *client) connect(ctx context.Context) (*sdk.Client, error) {
	asked := time.Now()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.api == nil && !c.failed.After(asked) {
		if c.api, c.err = c.newAPI(ctx); c.err != nil && ctx.Err() == nil {
			c.failed = time.Now()
		}
	}
	return c.api, c.err
}

func (c *client) newAPI(ctx context.Context) (*sdk.Client, error) {
	options := []func(*config.LoadOptions) error{
		config.WithLogger(logging.Nop{}),
		config.WithCredentialsCacheOptions(func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = renewEarly }),
	}
	var given access
	if c.given != nil {
		var err error
		if given, err = c.given(ctx); err != nil {
			return nil, err
		}
		options = append(options, c.optionsFor(given)...)
	}
	cfg, err := config.LoadDefaultConfig(ctx, options...)
	if err != nil {
		return nil, fmt.Errorf("reading the AWS configuration: %w", err)
	}
	cfg.Credentials = discreet{cfg.Credentials}
	if _, err := cfg.Credentials.Retrieve(ctx); err != nil {
		return nil, fmt.Errorf("no AWS credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE (%w)", err)
	}
	api := sdk.NewFromConfig(cfg, func(o *sdk.Options) {
		if c.given != nil {
			o.BaseEndpoint = given.Endpoint // whatever this machine's own configuration names
		}
		o.Region = cmp.Or(o.Region, "us-east-1") // which names a bucket's own
		o.UsePathStyle = o.BaseEndpoint != nil   // few servers have a host name for each bucket
		// Not every server takes the newer checksums. Uploads carry an MD5 instead.
		o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
		o.ContinueHeaderThresholdBytes = -1 // it would cost each part a round trip
		// A task's server has answered submit, and a number that the user has set stands.
		o.HTTPClient, o.Retryer = c.httpClient(o.HTTPClient), c.retryer(c.given != nil || cfg.RetryMaxAttempts > 0)
	})
	if endpoint := api.Options().BaseEndpoint; endpoint != nil && !strings.Contains(*endpoint, "://") {
		return nil, errors.New("the endpoint, in AWS_ENDPOINT_URL or the AWS profile, must start with https:// or http://")
	}
	return api, nil
}

// discreet keeps what a credential_process printed out of errors. The SDK quotes all of
// it, keys included, if it is not JSON, as when the program prints a notice first.
type discreet struct{ aws.CredentialsProvider }

func (d discreet) Retrieve(ctx context.Context) (aws.Credentials, error) {
	keys, err := d.CredentialsProvider.Retrieve(ctx)
	if failed, ok := errors.AsType[*processcreds.ProviderError](err); ok && strings.Contains(failed.Error(), "process output: ") {
		err = errors.New("the profile's credential_process must print its JSON and nothing else; what it printed may hold keys, and is not shown")
	}
	return keys, err
}

// retryer gives up early on a server that has never answered, unless it is patient.
func (c *client) retryer(patient bool) aws.Retryer {
	return retry.NewStandard(func(o *retry.StandardOptions) {
		o.MaxAttempts = attempts
		o.RateLimiter = ratelimit.None // the default gives up once many requests have failed
		o.Backoff = retry.BackoffDelayerFunc(func(attempt int, err error) (time.Duration, error) {
			if attempt >= unansweredAttempts && !patient && !c.answered.Load() {
				return 0, err
			}
			return pause(attempt), nil
		})
		o.Retryables = append([]retry.IsErrorRetryable{retry.IsErrorRetryableFunc(retryable)}, o.Retryables...)
	})
}

// pause is how long to wait after so many failures in a row.
func pause(failures int) time.Duration {
	most := min(firstPause<<min(failures, 16), maxPause)
	return most/2 + rand.N(most/2)
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// httpClient keeps what the configuration has set, such as a CA bundle.
func (c *client) httpClient(configured sdk.HTTPClient) sdk.HTTPClient {
	base, ok := configured.(*awshttp.BuildableClient)
	if !ok {
		base = awshttp.NewBuildableClient()
	}
	transport, dialer := base.GetTransport(), base.GetDialer()
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost = idleConnections, idleConnections
	transport.IdleConnTimeout = silence / 4 // before the server closes it
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dialer.DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return watchedConn{conn, &c.answered}, nil
	}
	// A signed request goes to no host but the one that was asked for.
	return &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

// watchedConn fails once nothing has moved, in either direction, for [silence].
type watchedConn struct {
	net.Conn
	answered *atomic.Bool
}

func (c watchedConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(silence)) // on a closed connection Read fails too
	n, err := c.Conn.Read(p)
	if n > 0 {
		c.answered.Store(true)
	}
	return n, err
}

func (c watchedConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(silence))
	return c.Conn.Write(p)
}

// operation is a method of the SDK's client.
type operation[In, Out any] func(*sdk.Client, context.Context, *In, ...func(*sdk.Options)) (*Out, error)

// call makes one request about o, with retries, in the region of its bucket.
func call[In, Out any](ctx context.Context, c *client, o object, op operation[In, Out], in func() *In) (*Out, error) {
	api, err := c.connect(ctx)
	if err != nil {
		return nil, err
	}
	for moved := false; ; moved = true {
		region := api.Options().Region
		if known, ok := c.regions.Load(o.bucket); ok {
			region = known.(string)
		}
		out, err := op(api, ctx, in(), func(options *sdk.Options) { options.Region = region })
		if err == nil {
			return out, nil
		}
		right := regionIn(err)
		if moved || right == "" || right == region {
			return nil, cmp.Or(context.Cause(ctx), describe(o, err))
		}
		c.regions.Store(o.bucket, right)
	}
}
