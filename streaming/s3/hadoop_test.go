package s3

import (
	"context"
	"encoding/json"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/testing/s3test"
)

func TestBucketsAreLeftToAHadoopThatHasItsOwnWay(t *testing.T) {
	for _, c := range []struct {
		site   map[string]string
		direct bool
	}{
		{map[string]string{"fs.defaultFS": "hdfs://nn"}, true},
		{map[string]string{"fs.s3a.connection.maximum": "99", "fs.s3.impl": "org.apache.hadoop.fs.s3a.S3AFileSystem", "fs.s3a.endpoint": ""}, true},
		{map[string]string{"fs.s3a.endpoint": "http://127.0.0.1:1"}, false},
		{map[string]string{"fs.s3a.bucket.logs.access.key": "k"}, false},
		{map[string]string{"fs.s3a.aws.credentials.provider": "Own"}, false},
		{map[string]string{"fs.s3a.encryption.algorithm": "SSE-KMS"}, false},
		{map[string]string{"fs.s3.impl": "com.amazon.ws.emr.hadoop.fs.EmrFileSystem"}, false},
		{map[string]string{"hadoop.security.credential.provider.path": "jceks://file/keys"}, false},
		{map[string]string{"fs.s3a.endpoint": "http://127.0.0.1:1", setting: "direct"}, true},
		{map[string]string{setting: "hadoop"}, false},
	} {
		store, err := New().UnderHadoop(c.site)
		require.NoError(t, err)
		assert.Equal(t, c.direct, store != nil, c.site)
	}
	_, err := New().UnderHadoop(map[string]string{setting: "yes"})
	assert.ErrorContains(t, err, "want direct or hadoop")
}

func TestBucketsAreLeftToHadoopWithoutCredentials(t *testing.T) {
	s3test.Start(t).Setenv(t)
	for _, key := range []string{"test", ""} {
		t.Setenv("AWS_ACCESS_KEY_ID", key)
		store, err := New().UnderHadoop(nil)
		require.NoError(t, err)
		assert.Equal(t, key == "", storage.Mux{Scheme: store}.Foreign(bucket+"/a"))
	}
}

func TestAccessOverridesTheNodesOwnAndIsRenewed(t *testing.T) {
	server := s3test.Start(t)
	text, err := open(t, server).Access(t.Context())
	require.NoError(t, err)
	var good access
	require.NoError(t, json.Unmarshal(text, &good))

	other := s3test.Start(t)
	other.Setenv(t)
	t.Setenv("AWS_SECRET_ACCESS_KEY", "the node's")
	latest := good
	latest.Keys = &aws.Credentials{AccessKeyID: "old", SecretAccessKey: "spent", CanExpire: true, Expires: time.Now().Add(-time.Hour)}
	node := New().WithAccess(func(context.Context) ([]byte, error) { return json.Marshal(latest) }).(*Storage)
	require.ErrorContains(t, write(t.Context(), node, "a", "text"), "access key ID")
	latest = good
	require.NoError(t, write(t.Context(), node, "a", "text"))
	assert.Equal(t, map[string]string{"a": "text"}, server.Files(t, ""))
	assert.Empty(t, other.Files(t, ""))
}
