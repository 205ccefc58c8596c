//go:build linux

package crash

import (
	"bytes"
	"io"
	"net"
	"net/url"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mcptools/mcp-tools/internal/testkit/pgtest"
)

// A stallingProxy stands before PostgreSQL. The first commit that starts a call gets
// through, but nothing more of its connection comes back, not even its end.
type stallingProxy struct {
	url     string
	target  string
	stalled atomic.Bool
}

func newStallingProxy(t *testing.T, database string) *stallingProxy {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	address := must(url.Parse(database))
	proxy := &stallingProxy{target: address.Host}
	address.Host = listener.Addr().String()
	proxy.url = address.String()
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go proxy.relay(client)
		}
	}()
	return proxy
}

func (p *stallingProxy) relay(client net.Conn) {
	defer client.Close()
	database, err := net.Dial("tcp", p.target)
	if err != nil {
		return
	}
	defer database.Close()
	replies := &gatedWriter{Writer: client}
	go func() { _, _ = io.Copy(replies, database) }()

	startsCall := false
	buffer := make([]byte, 1<<16)
	for {
		n, err := client.Read(buffer)
		if err != nil {
			return
		}
		sent := buffer[:n]
		// A call's record has this key from the moment when the call starts.
		startsCall = startsCall || bytes.Contains(sent, []byte(`"start_id"`))
		if startsCall && bytes.HasSuffix(sent, []byte("commit\x00")) && p.stalled.CompareAndSwap(false, true) {
			replies.shut.Store(true)
		}
		_, _ = database.Write(sent)
	}
}

// A gatedWriter discards what it is given once it is shut.
type gatedWriter struct {
	io.Writer
	shut atomic.Bool
}

func (w *gatedWriter) Write(data []byte) (int, error) {
	if w.shut.Load() {
		return len(data), nil
	}
	return w.Writer.Write(data)
}

func TestAStalledStartIsAnsweredInTimeAndRunsOnceOnRetry(t *testing.T) {
	t.Parallel()
	// The store gives up on a commit by itself after this long, so an earlier
	// answer shows that answer_within ended the wait.
	const commitTimeout = 5 * time.Second
	p := newProject(t, "inbox")
	proxy := newStallingProxy(t, pgtest.Start(t).URL)
	p.store = proxy.url
	s := p.serve()
	p.approve(s)

	began := time.Now()
	kind, request := s.call(bill)
	took := time.Since(began)
	if !proxy.stalled.Load() {
		t.Fatalf("no commit was stalled, and the call ended as %s\n%s", kind, s.kill())
	}
	if request == "" {
		t.Fatalf("the call ended as %s, want to be told to call again\n%s", kind, s.kill())
	}
	if took >= commitTimeout {
		t.Errorf("the answer took %s", took)
	}

	p.settle(s, bill, paid)
	p.wantEffects(1)
}
