package s3test

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// Fault handles a request in place of the server, to which it may pass it on.
type Fault func(w http.ResponseWriter, r *http.Request, server http.Handler)

// Behind gives s as it is seen through a proxy on loopback, which ends with the test.
func (s Server) Behind(t testing.TB, fault Fault) Server {
	target, err := url.Parse(s.URL)
	require.NoError(t, err)
	transport := &http.Transport{MaxIdleConnsPerHost: 128, DisableCompression: true}
	server := &httputil.ReverseProxy{Transport: transport, ErrorLog: log.New(io.Discard, "", 0), Rewrite: func(r *httputil.ProxyRequest) {
		r.Out.URL.Scheme, r.Out.URL.Host = target.Scheme, target.Host // the Host header is signed, and stays
	}}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if r.Body = io.NopCloser(bytes.NewReader(body)); err == nil {
			fault(w, r, server)
		}
	}))
	t.Cleanup(func() { proxy.Close(); transport.CloseIdleConnections() })
	s.URL = proxy.URL
	return s
}

// Pass does nothing wrong.
func Pass(w http.ResponseWriter, r *http.Request, server http.Handler) { server.ServeHTTP(w, r) }

// Drop closes the connection before the server has seen the request.
func Drop(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) }

// LoseReply closes the connection once the server has done what was asked.
func LoseReply(_ http.ResponseWriter, r *http.Request, server http.Handler) {
	server.ServeHTTP(httptest.NewRecorder(), r)
	panic(http.ErrAbortHandler)
}

// CutReply closes the connection halfway through the reply's body.
func CutReply(w http.ResponseWriter, r *http.Request, server http.Handler) {
	reply := httptest.NewRecorder()
	server.ServeHTTP(reply, r)
	maps.Copy(w.Header(), reply.Header())
	w.WriteHeader(reply.Code)
	_, _ = w.Write(reply.Body.Bytes()[:reply.Body.Len()/2])
	_ = http.NewResponseController(w).Flush()
	panic(http.ErrAbortHandler)
}

// Answer replies with an error of S3's, which the server never hears of.
func Answer(status int, code string) Fault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.WriteHeader(status)
		fmt.Fprintf(w, `<?xml version="1.0" encoding="UTF-8"?><Error><Code>%s</Code><Message>from the proxy</Message></Error>`, code)
	}
}

// Unreliable spoils one request in every n, on average, in any of the ways above.
func Unreliable(n int) Fault {
	var mu sync.Mutex
	random := rand.New(rand.NewPCG(1, 2))
	faults := []Fault{Drop, LoseReply, CutReply, Answer(http.StatusServiceUnavailable, "SlowDown")}
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		mu.Lock()
		i := random.IntN(n * len(faults))
		mu.Unlock()
		if i < len(faults) {
			faults[i](w, r, server)
		} else {
			Pass(w, r, server)
		}
	}
}
