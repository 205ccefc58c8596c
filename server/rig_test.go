package server_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
	"github.com/mcptools/mcp-tools/server"
)

// The helpers here are for tests that run under synctest.

// handler takes any bearer token for the name of an agent.
func (s *shop) handler() http.Handler {
	return s.Handler(server.HTTPOptions{Authenticate: func(_ context.Context, name string) (server.Identity, error) {
		return server.Identity{Name: name, Roles: []server.Role{server.Agent}, Tools: []string{"*"}}, nil
	}})
}

// post returns once the request is answered or must wait. The answer comes on the channel.
func (s *shop) post(t *testing.T, caller, body string) <-chan string {
	return s.upload(t, caller, strings.NewReader(body))
}

func (s *shop) upload(t *testing.T, caller string, body io.Reader) <-chan string {
	r := mcpRequest(body).WithContext(t.Context())
	r.Header.Set("Authorization", "Bearer "+caller)
	answer := make(chan string, 1)
	go func() {
		w := httptest.NewRecorder()
		s.handler().ServeHTTP(w, r)
		answer <- fmt.Sprint(w.Code, " ", w.Body)
	}()
	synctest.Wait()
	return answer
}

// add registers a tool that takes any value, and lists it so that it can be called.
func (s *shop) add(t *testing.T, spec registry.Spec, handler registry.Handler) {
	t.Helper()
	spec.Description, spec.Handler = "The tool "+spec.Name+".", handler
	spec.InputSchema = json.RawMessage(`{"type":"object","properties":{"value":{}}}`)
	if err := s.tools.Add(spec); err != nil {
		t.Fatal(err)
	}
	<-s.post(t, "lister", `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`)
}

// A gate is a tool that answers "passed" once it is opened.
type gate struct {
	entered atomic.Int32
	open    chan struct{}
}

func (s *shop) addGate(t *testing.T, spec registry.Spec) *gate {
	t.Helper()
	g := &gate{open: make(chan struct{})}
	s.add(t, spec, func(ctx context.Context, _ schema.Arguments) (registry.Result, error) {
		g.entered.Add(1)
		select {
		case <-g.open:
			return registry.Text("passed"), nil
		case <-t.Context().Done():
			return registry.Result{}, t.Context().Err()
		case <-ctx.Done():
			return registry.Result{}, ctx.Err()
		}
	})
	return g
}

// A stdioClient reads only when it is asked to.
type stdioClient struct {
	in     io.Writer
	out    *bufio.Reader
	served chan error
}

// dialStdio serves until ctx or the test ends.
func (s *shop) dialStdio(ctx context.Context, t *testing.T, caller string) *stdioClient {
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	c := &stdioClient{in: clientOut, out: bufio.NewReader(clientIn), served: make(chan error, 1)}
	go func() { c.served <- s.ServeStdio(ctx, serverIn, serverOut, server.StdioOptions{Caller: caller}) }()
	t.Cleanup(func() {
		clientOut.Close()
		clientIn.Close()
	})
	c.send(handshake("2025-11-25"))
	c.receive()
	return c
}

func (c *stdioClient) send(line string) {
	_, _ = io.WriteString(c.in, line)
	synctest.Wait()
}

func (c *stdioClient) receive() string {
	line, _ := c.out.ReadString('\n')
	return line
}

// resumeLine repeats a call with the token of its call-again answer.
func resumeLine(t *testing.T, call, answer string) string {
	t.Helper()
	_, rest, found := strings.Cut(answer, `"`+server.CallMetaKey+`":"`)
	if !found {
		t.Fatalf("no token in %s", answer)
	}
	token, _, _ := strings.Cut(rest, `"`)
	return strings.Replace(call, `"params":{`, fmt.Sprintf(`"params":{"_meta":{%q:%q},`, server.CallMetaKey, token), 1)
}

func wantIn(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("got %.500s\nwant %s in it", got, want)
		}
	}
}
