package namenode

import (
	"bytes"
	"context"
	"errors"
	"net"
	"reflect"
	"slices"
	"testing"
	"time"

	gohdfs "github.com/colinmarc/hdfs/v2"
	krb "github.com/jcmturner/gokrb5/v8/client"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// This fails if a release of the library changes what library.go relies on.
func TestLibraryStillFits(t *testing.T) {
	ticket, down := &krb.Client{}, errors.New("down")
	c := New(t.Context(), Config{
		Addresses: []string{"namenode:8020"}, Timeout: time.Second,
		Login: Login{User: "ann", Kerberos: func() (*krb.Client, error) { return ticket, nil }},
		Dial:  func(context.Context, string, string) (net.Conn, error) { return nil, down },
	})
	library, err := c.Library(gohdfs.ClientOptions{})
	require.NoError(t, err, "it connects through the relay alone")
	defer func() { require.NoError(t, library.Close()) }()
	assert.Equal(t, reflect.ValueOf(ticket).Pointer(), reflect.ValueOf(library).Elem().FieldByName("options").FieldByName("KerberosClient").Pointer())

	_, err = library.Stat("/a")
	assert.ErrorIs(t, err, down, "a call is one write, and its error is passed on")
	_, err = library.Stat("/a")
	assert.ErrorContains(t, err, "cannot use the NameNode at namenode:8020: down")
	assert.True(t, Unanswered(err), err)
}

// The figures are those of the example in RFC 2831.
func TestDigest(t *testing.T) {
	d := digest{
		user: "chris", password: "secret", realm: "elwood.innosoft.com",
		nonce: "OA6MG9tEQGm2hh", ownNonce: "OA6MHXh6VqTrRk", uri: "imap/elwood.innosoft.com",
	}
	assert.Equal(t, "d388dad90d4bbd760a152321f2143af7", d.proof("AUTHENTICATE"))
	assert.Equal(t, "ea40f60335c427b5527b84dbabcdfffd", d.proof(""))
}

func TestChangedOrRepeatedMessagesAreRefused(t *testing.T) {
	for _, level := range []protection{integrity, privacy} {
		loop := func() *digestSealer {
			d := digest{password: "secret", level: level}
			return &digestSealer{out: d.stream("a"), in: d.stream("a")}
		}
		s := loop()
		sealed, err := s.seal([]byte("a path"))
		require.NoError(t, err)
		assert.Equal(t, level == integrity, bytes.Contains(sealed, []byte("a path")))
		plain, err := s.open(slices.Clone(sealed))
		require.NoError(t, err)
		assert.Equal(t, "a path", string(plain))
		_, err = s.open(slices.Clone(sealed))
		assert.ErrorIs(t, err, errForged, "a second time")
		for i := range sealed {
			_, err := loop().open(slices.Clone(sealed[:i]))
			assert.ErrorIs(t, err, errForged, "cut at %d", i)
			changed := slices.Clone(sealed)
			changed[i] ^= 1
			_, err = loop().open(changed)
			assert.ErrorIs(t, err, errForged, "byte %d", i)
		}
	}
}

func TestProtectionIsNeverLessThanConfigured(t *testing.T) {
	for _, tc := range []struct {
		configured string
		offered    []protection
		want       protection
		refused    bool
	}{
		{"", []protection{authentication, privacy}, authentication, false},
		{"", []protection{integrity}, integrity, false},
		{"Privacy, integrity", []protection{integrity, privacy}, privacy, false},
		{"integrity", []protection{authentication, privacy}, privacy, false},
		{"privacy", []protection{authentication, integrity}, 0, true},
	} {
		got, err := Login{Protection: tc.configured}.choose(func(p protection) bool { return slices.Contains(tc.offered, p) })
		assert.Equal(t, tc.refused, err != nil, tc)
		assert.Equal(t, tc.want, got, tc)
	}
}

func FuzzReadFrame(f *testing.F) {
	f.Add(frame(message{}.withNumber(1, 7).withText(4, "class"), message{}.withBytes(1, message{}.withText(2, "x"))))
	f.Add([]byte("HTTP/1.1 400"))
	f.Fuzz(func(t *testing.T, data []byte) {
		messages, err := readFrame(bytes.NewReader(data))
		if err != nil {
			return
		}
		again, err := readFrame(bytes.NewReader(frame(messages[:]...)))
		require.NoError(t, err)
		for i, m := range messages {
			assert.True(t, bytes.Equal(m, again[i]))
			assert.Equal(t, m.number(1), again[i].number(1))
			if all := m.all(1); len(all) > 0 {
				assert.Equal(t, all[len(all)-1], m.get(1))
			}
		}
	})
}
