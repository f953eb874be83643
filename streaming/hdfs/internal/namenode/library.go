package namenode

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"reflect"
	"strings"
	"time"
	"unsafe"

	gohdfs "github.com/colinmarc/hdfs/v2"
	krb "github.com/jcmturner/gokrb5/v8/client"
	"google.golang.org/protobuf/encoding/protowire"
)

// This file holds all that depends on how the client library works inside.

// renewal is how often the lease on open files is renewed. It lapses after a minute.
const renewal = 15 * time.Second

var errLibrary = errors.New("this version of github.com/colinmarc/hdfs lacks what Sluice needs: use v2.9.0")

// Library returns a client of the library whose calls to the NameNode go through c.
// Left to itself, it repeats no call, excludes no DataNode, cannot log in with a
// token, and sends its calls in the clear whatever hadoop.rpc.protection says.
func (c *Client) Library(opts gohdfs.ClientOptions) (_ *gohdfs.Client, err error) {
	var kerberos *krb.Client
	if c.Login.Kerberos != nil && c.Login.Token == nil {
		kerberos, _ = c.Login.Kerberos() // logging in reports a failure
	}
	opts.Addresses, opts.User, opts.KerberosClient, opts.Token = c.Addresses[:1], c.Login.User, nil, nil
	opts.NamenodeDialFunc = func(context.Context, string, string) (net.Conn, error) { return &relay{client: c}, nil }
	library, err := gohdfs.NewClient(opts)
	if err != nil {
		return nil, err
	}
	// It needs the ticket for the keys of encryption zones, but given it sooner would log in by itself.
	options := reflect.ValueOf(library).Elem().FieldByName("options")
	if !options.IsValid() || options.Type() != reflect.TypeOf(opts) {
		_ = library.Close()
		return nil, errLibrary
	}
	(*gohdfs.ClientOptions)(unsafe.Pointer(options.UnsafeAddr())).KerberosClient = kerberos
	return library, nil
}

// Unanswered reports whether err says that no NameNode took a call. After an
// [Outage] the library fails the calls that were waiting, with only its text.
func Unanswered(err error) bool {
	_, outage := errors.AsType[*Outage](err)
	return outage || err != nil && strings.Contains(err.Error(), "no available namenodes: ")
}

// relay is what the library takes for its connection to a NameNode. The library
// writes a whole call at a time, and then reads the answer.
type relay struct {
	net.Conn // nil: the library sets deadlines only if it is given timeouts
	client   *Client
	request  [3]message
	answer   bytes.Buffer
	renewed  time.Time
}

func (r *relay) Close() error { return nil }

func (r *relay) Write(p []byte) (n int, err error) {
	if !bytes.HasPrefix(p, []byte("hrpc")) {
		if r.request, err = readFrame(bytes.NewReader(p)); err != nil {
			return 0, fmt.Errorf("%w: %w", errLibrary, err)
		}
	}
	return len(p), nil
}

func (r *relay) Read(p []byte) (int, error) {
	if r.answer.Len() == 0 {
		a, err := r.pass(r.request[1].text(1), r.request[2])
		if err != nil {
			return 0, err
		}
		// Of a field that occurs twice, the last counts.
		id := uint64(protowire.DecodeZigZag(r.request[0].number(3)))
		if header := a.header.withNumber(answerCall, id); a.refusal != nil {
			r.answer.Write(frame(header))
		} else {
			r.answer.Write(frame(header.withNumber(answerStatus, 0), a.body))
		}
	}
	return r.answer.Read(p)
}

func (r *relay) pass(method string, request message) (answer, error) {
	switch c := r.client; method {
	case "addBlock":
		return c.addBlock(request)
	case "renewLease": // the library asks every second, even with no file open
		if !c.pipelines.anyOpen() || time.Since(r.renewed) > renewal && c.attempt(method, request) {
			r.renewed = time.Now()
		}
		return answer{}, nil
	default:
		return c.insist(method, request)
	}
}
