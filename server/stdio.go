package server

import (
	"context"
	"crypto/rand"
	"io"
	"strings"

	"github.com/mcptools/mcp-tools/executor"
)

// StdioOptions say who is at the other end of a stdio connection.
type StdioOptions struct {
	// Caller names the agent. The default is "local".
	Caller string
	// RunID names the run. By default the connection is a run of its own.
	RunID string
}

// ServeStdio serves one client, a JSON-RPC message to a line. A bad line gets an
// error, and the next is served.
//
// It returns when in has ended and every call read from it has been answered. If
// ctx ends first, it drains the executor, and returns once the calls in flight
// are answered, leaving a read of in unfinished. Close the executor afterwards,
// so that tools which are still running are waited for.
func (s *Server) ServeStdio(ctx context.Context, in io.Reader, out io.Writer, opts StdioOptions) error {
	present, leave := context.WithCancel(context.Background())
	defer leave()
	conn := newStdioConn(in, out, leave)
	p := &peer{present: present, expect: conn.expect, template: executor.Request{
		Caller: opts.Caller, RunID: opts.RunID, Session: "stdio-" + strings.ToLower(rand.Text()[:16]), Parting: conn.parting,
	}}
	if _, err := s.sdk.Connect(p.attach(context.WithoutCancel(ctx)), conn, nil); err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() {
		s.exec.Drain()
		conn.part(nil)
	})()

	<-conn.parting
	// The end of input may mean "answer and exit", or that the client has died.
	go watchHangup(present, out, leave)
	return conn.wait()
}
