package backend

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mcptools/mcp-tools/internal/testkit/http2test"
)

// trust gives the test transports of its own, which accept the server's certificate.
func trust(t *testing.T, server *httptest.Server) {
	shared, fresh := sharedConnections, freshConnections
	t.Cleanup(func() { sharedConnections, freshConnections = shared, fresh })
	sharedConnections, freshConnections = newTransport(true), newTransport(false)
	config := server.Client().Transport.(*http.Transport).TLSClientConfig
	sharedConnections.TLSClientConfig, freshConnections.TLSClientConfig = config.Clone(), config.Clone()
}

func TestAResetHTTP2StreamRepeatsNoRequest(t *testing.T) {
	server, requests := http2test.NewResettingServer(t)
	trust(t, server)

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
	// Only its certificate is used. The connections are pipes, so that the clock can be a fake one.
	server, _ := http2test.NewResettingServer(t)
	synctest.Test(t, func(t *testing.T) {
		transport := newTransport(true)
		defer transport.CloseIdleConnections()
		transport.Proxy = nil
		transport.TLSClientConfig = server.Client().Transport.(*http.Transport).TLSClientConfig.Clone()
		var dials atomic.Int32
		transport.DialContext = func(context.Context, string, string) (net.Conn, error) {
			if dials.Add(1) > 1 {
				return nil, errors.New("refused")
			}
			ours, theirs := net.Pipe()
			go func() { _, _ = io.Copy(io.Discard, tls.Server(theirs, server.TLS)) }()
			return ours, nil
		}
		// The calls overlap, as on a busy server. An idle connection would be dropped anyway.
		client := &http.Client{Transport: transport, Timeout: 25 * time.Second}
		var calls sync.WaitGroup
		defer calls.Wait()
		for range 9 {
			calls.Go(func() { _, _ = client.Get(server.URL) })
			time.Sleep(7 * time.Second)
		}
		if dials.Load() == 1 {
			t.Error("for a minute, every call went to a connection that never answered")
		}
	})
}

func TestARequestsOwnHTTP2ConnectionIsClosedAfterIt(t *testing.T) {
	closed := make(chan struct{})
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.Proto)
	}))
	server.EnableHTTP2 = true
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateClosed {
			close(closed)
		}
	}
	server.StartTLS()
	defer server.Close()
	trust(t, server)
	freshConnections.IdleConnTimeout = 0

	resp, err := HTTPClient(false).Post(server.URL, "application/json", strings.NewReader("{}"))
	if err != nil {
		t.Fatal(err)
	}
	body, _ := io.ReadAll(resp.Body)
	_ = resp.Body.Close()
	if string(body) != "HTTP/2.0" {
		t.Errorf("got %q", body)
	}
	<-closed
}
