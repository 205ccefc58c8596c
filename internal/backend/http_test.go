package backend

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/net/http2"

	"github.com/mcptools/mcp-tools/internal/http2test"
)

func TestAResetHTTP2StreamRepeatsNoRequest(t *testing.T) {
	server, requests := http2test.NewResettingServer(t)
	shared, fresh := sharedConnections, freshConnections
	defer func() { sharedConnections, freshConnections = shared, fresh }()
	sharedConnections, freshConnections = newTransport(true), newTransport(false)
	trust := server.Client().Transport.(*http.Transport).TLSClientConfig
	sharedConnections.TLSClientConfig, freshConnections.TLSClientConfig = trust.Clone(), trust.Clone()

	for _, c := range []struct {
		method, body string
		repeatable   bool
		want         int32
	}{{"POST", "{}", false, 1}, {"DELETE", "", false, 1}, {"GET", "", true, 3}} {
		requests.Store(0)
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
		req, _ := http.NewRequestWithContext(ctx, c.method, server.URL, strings.NewReader(c.body))
		_, err := HTTPClient(c.repeatable).Do(req)
		cancel()
		if err == nil || requests.Load() != c.want {
			t.Errorf("one %s made %d requests, want %d: %v", c.method, requests.Load(), c.want, err)
		}
	}
}

func TestASilentHTTP2ConnectionIsNotKeptForLaterCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		transport := newTransport(true)
		defer transport.CloseIdleConnections()
		transport.Proxy = nil
		transport.Protocols = new(http.Protocols)
		transport.Protocols.SetUnencryptedHTTP2(true)
		var dials atomic.Int32
		transport.DialContext = func(context.Context, string, string) (net.Conn, error) {
			ours, theirs := net.Pipe()
			if dials.Add(1) == 1 {
				go func() { _, _ = io.Copy(io.Discard, theirs) }()
				return ours, nil
			}
			answer := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "here") })
			go new(http2.Server).ServeConn(theirs, &http2.ServeConnOpts{Handler: answer})
			return ours, nil
		}
		client := &http.Client{Transport: transport, Timeout: 10 * time.Second}
		for range 6 {
			resp, err := client.Get("http://service.test")
			if err == nil {
				_, _ = io.Copy(io.Discard, resp.Body)
				_ = resp.Body.Close()
				return
			}
		}
		t.Error("for a minute, every call went to a connection that never answered")
	})
}
