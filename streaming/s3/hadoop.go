package s3

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/credentials/endpointcreds"

	"github.com/sluice/sluice/mapreduce"
)

// setting says who opens buckets under submit: "direct" or "hadoop".
const setting = "sluice.s3"

// tuning matches the properties of S3A that bear neither on where a bucket is, nor
// on who opens it, nor on how its objects are protected.
var tuning = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^fs\.s3[an]?\.(connection\.(maximum|timeout|establish|request|acquisition|idle|ttl|keepalive)|threads\.|max\.total\.tasks|` +
		`multipart\.|buffer\.dir|fast\.upload|block\.size|committer\.|readahead\.|retry\.|attempts\.|paging\.|socket\.|list\.version|` +
		`experimental\.|input\.|prefetch\.|vectored\.|directory\.marker\.|executor\.|downgrade\.syncable)`)
})

// configured reports whether Hadoop's configuration has its own way to buckets. A
// property that is not known to be mere tuning counts.
func configured(site map[string]string) bool {
	for name, value := range site {
		switch {
		case value == "" || strings.HasSuffix(name, ".impl") && value == "org.apache.hadoop.fs.s3a.S3AFileSystem":
		case name == "hadoop.security.credential.provider.path":
			return true
		case strings.HasPrefix(name, "fs.s3") && !tuning().MatchString(name):
			return true
		}
	}
	return false
}

// UnderHadoop gives the storage as submit is to use it under Hadoop's configuration
// site, or nil if buckets are left to Hadoop.
func (s *Storage) UnderHadoop(site map[string]string) (mapreduce.Storage, error) {
	switch site[setting] {
	case "direct":
		return &Storage{client: s.client}, nil
	case "hadoop":
		return nil, nil
	case "":
		if configured(site) {
			return nil, nil
		}
		return &Storage{client: s.client, usable: sync.OnceValue(func() bool {
			_, err := s.connect(context.Background())
			return err == nil
		})}, nil
	}
	return nil, fmt.Errorf("%s=%s: want direct or hadoop", setting, site[setting])
}

// Usable is false of a storage from [Storage.UnderHadoop] that has no credentials,
// since Hadoop may have some.
func (s *Storage) Usable() bool { return s.usable == nil || s.usable() }

// access is what a task needs to reach the same server as the same user.
type access struct {
	Region   string
	Endpoint *string
	FIPS     aws.FIPSEndpointState
	// Keys is nil if they are those of this machine's role, for a node has its own.
	Keys *aws.Credentials
}

// Access gives what [Storage.WithAccess] needs in another process. It is a secret,
// and changes when temporary credentials are renewed.
func (s *Storage) Access(ctx context.Context) ([]byte, error) {
	api, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	o := api.Options()
	keys, err := o.Credentials.Retrieve(ctx)
	if err != nil {
		return nil, fmt.Errorf("renewing the AWS credentials: %w", err)
	}
	a := access{Region: o.Region, Endpoint: o.BaseEndpoint, FIPS: o.EndpointOptions.UseFIPSEndpoint}
	if keys.Source != ec2rolecreds.ProviderName && keys.Source != endpointcreds.ProviderName {
		a.Keys = &keys
	}
	return json.Marshal(a)
}

// renewEarly is how long before they expire temporary credentials are renewed, so
// that tasks have the new ones in time.
const renewEarly = 5 * time.Minute

// WithAccess gives a storage with the endpoint and credentials of one in another process.
// latest reads what [Storage.Access] last gave there.
func (s *Storage) WithAccess(latest func(context.Context) ([]byte, error)) mapreduce.Storage {
	return &Storage{client: &client{given: func(ctx context.Context) (a access, _ error) {
		text, err := latest(ctx)
		if err == nil {
			err = json.Unmarshal(text, &a)
		}
		return a, err
	}}}
}

func (c *client) optionsFor(first access) []func(*config.LoadOptions) error {
	options := []func(*config.LoadOptions) error{config.WithRegion(first.Region), config.WithUseFIPSEndpoint(first.FIPS)}
	if first.Keys == nil {
		return options
	}
	return append(options, config.WithCredentialsProvider(aws.CredentialsProviderFunc(func(ctx context.Context) (aws.Credentials, error) {
		a, err := c.given(ctx)
		if err != nil || a.Keys == nil {
			return *first.Keys, err
		}
		// Temporary ones are read again after a minute. The cache takes renewEarly off.
		a.Keys.Expires = time.Now().Add(min(time.Until(a.Keys.Expires), time.Minute) + renewEarly)
		return *a.Keys, nil
	})))
}
