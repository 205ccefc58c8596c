// Package http2test has an HTTP/2 server that makes net/http send a request again, for tests that it does not.
package http2test

import (
	"crypto/tls"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"golang.org/x/net/http2"
)

// NewResettingServer starts a server that counts each request and then resets its stream with PROTOCOL_ERROR,
// as a proxy may when the service behind it has acted and given a malformed reply.
func NewResettingServer(t testing.TB) (*httptest.Server, *atomic.Int32) {
	var requests atomic.Int32
	server := httptest.NewUnstartedServer(nil)
	server.EnableHTTP2 = true
	server.Config.TLSNextProto = map[string]func(*http.Server, *tls.Conn, http.Handler){
		"h2": func(_ *http.Server, conn *tls.Conn, _ http.Handler) { resetRequests(conn, &requests) },
	}
	server.StartTLS()
	t.Cleanup(server.Close)
	return server, &requests
}

// resetRequests returns when the connection ends, which is also what any failure to read or write leads to.
func resetRequests(conn *tls.Conn, requests *atomic.Int32) {
	_, _ = io.CopyN(io.Discard, conn, int64(len(http2.ClientPreface)))
	framer := http2.NewFramer(conn, conn)
	_ = framer.WriteSettings()
	for {
		frame, err := framer.ReadFrame()
		if err != nil {
			return
		}
		if frame.Header().Type == http2.FrameHeaders {
			requests.Add(1)
			_ = framer.WriteRSTStream(frame.Header().StreamID, http2.ErrCodeProtocol)
		}
	}
}
