package server

import (
	"context"
	"crypto/rand"
	"io"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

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
// It returns when in has ended and every call read from it has been answered. Close
// the executor afterwards, so that tools which are still running are waited for.
//
// If ctx ends first, it closes the executor itself, and serves resumes until the
// tools that have started have ended and their waiting callers are answered. It
// then returns, leaving a read of in unfinished. To cancel those tools instead,
// call [executor.Executor.Close] meanwhile, with a context that ends.
func (s *Server) ServeStdio(ctx context.Context, in io.Reader, out io.Writer, opts StdioOptions) error {
	present, clientGone := context.WithCancel(context.Background())
	defer clientGone()
	writer := newLineWriter(out, ctx.Done())
	defer writer.close()
	conn := newStdioConn(in, writer, clientGone, s.budget, opts.Caller)
	p := &peer{present: present, carrier: conn, template: executor.Request{
		Caller: opts.Caller, RunID: opts.RunID, Parting: conn.stopped,
		Session: "stdio-" + strings.ToLower(rand.Text()[:16]),
	}}
	sdk := s.newSDK(&mcp.ToolCapabilities{ListChanged: true})
	sdk.AddReceivingMiddleware(endListens(conn.stopped))
	go s.announceChanges(sdk, p, s.listingVersion(p))
	if _, err := sdk.Connect(p.attach(context.WithoutCancel(ctx)), conn, nil); err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() {
		_ = s.exec.Close(context.WithoutCancel(ctx)) // It fails only when its context ends.
		conn.stopAccepting(nil)
	})()

	<-conn.stopped
	// The end of input may mean "answer and exit", or that the client has died.
	go watchHangup(present, out, clientGone)
	return conn.wait()
}
