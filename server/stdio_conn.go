package server

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A stdioConn is the SDK's connection to a stdio client. The SDK's own would end
// the session at one bad line, and drop the answers in flight at the end of input.
type stdioConn struct {
	// Only the SDK's reading goroutine touches these.
	in      *bufio.Reader
	queue   []*jsonrpc.Request
	batches bool

	budget *budget
	caller string

	out *lineWriter
	// clientGone says that nothing more can be written.
	clientGone func()

	// stopped is closed when no more calls are taken, and closed when the session is over.
	stopped, closed chan struct{}
	closeOnce       sync.Once
	unanswered      sync.WaitGroup

	mu       sync.Mutex
	refusing bool
	readErr  error
	open     map[jsonrpc.ID]*exchange
}

// An exchange is a request that has not been answered.
type exchange struct {
	// id is spelt as the client spelt it.
	id      json.RawMessage
	line    *line
	receipt func(bool)
}

// A line gathers the answers to one line of input: one request, or a batch.
type line struct {
	frame    frame
	batch    bool
	left     int
	answers  [][]byte
	receipts []func(bool)
}

func newStdioConn(in io.Reader, out *lineWriter, clientGone func(), budget *budget, caller string) *stdioConn {
	return &stdioConn{
		in: bufio.NewReaderSize(in, 64<<10), out: out, clientGone: clientGone, budget: budget, caller: caller,
		stopped: make(chan struct{}), closed: make(chan struct{}), open: map[jsonrpc.ID]*exchange{},
	}
}

func (c *stdioConn) Connect(context.Context) (mcp.Connection, error) { return c, nil }

func (c *stdioConn) SessionID() string { return "" }

func (c *stdioConn) Close() error {
	c.stopAccepting(nil)
	c.closeOnce.Do(func() { close(c.closed) })
	return nil
}

// stopAccepting stops taking calls.
func (c *stdioConn) stopAccepting(readErr error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.refusing {
		c.refusing, c.readErr = true, readErr
		close(c.stopped)
	}
}

// wait returns when the connection takes no more calls, and has answered everything.
func (c *stdioConn) wait() error {
	<-c.stopped
	c.unanswered.Wait()
	if errors.Is(c.readErr, io.EOF) {
		return nil
	}
	return c.readErr
}

// Read returns the next request. It keeps the end of input from the SDK until
// the session is over.
func (c *stdioConn) Read(context.Context) (jsonrpc.Message, error) {
	for len(c.queue) == 0 {
		c.out.waitForClient()
		l := &line{frame: frame{budget: c.budget, caller: c.caller}, left: 1}
		err := c.readLine(&l.frame)
		c.dispatch(l)
		if err != nil && len(c.queue) == 0 {
			c.stopAccepting(err)
			<-c.closed
			return nil, io.EOF
		}
	}
	req := c.queue[0]
	c.queue = slices.Delete(c.queue, 0, 1)
	return req, nil
}

func (c *stdioConn) readLine(f *frame) error {
	for {
		chunk, err := c.in.ReadSlice('\n')
		_, _ = f.Write(bytes.TrimSuffix(chunk, []byte("\n")))
		if !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}

// dispatch queues the requests on a line, and answers whatever else is on it.
func (c *stdioConn) dispatch(l *line) {
	data, refusal := l.frame.finish()
	if refusal != nil {
		c.addAnswer(l, errorResponse(l.frame.id(), refusal), nil)
		return
	}
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\uFEFF")))
	if len(data) == 0 {
		c.addAnswer(l, nil, nil)
		return
	}
	messages := []json.RawMessage{data}
	if data[0] == '[' && c.batches {
		var batch []json.RawMessage
		if json.Unmarshal(data, &batch) == nil && len(batch) > 0 {
			l.batch, l.left, messages = true, len(batch), batch
		}
	}
	for _, message := range messages {
		if answer, later := c.enqueue(message, l); !later {
			c.addAnswer(l, answer, nil)
		}
	}
}

// enqueue queues one message for the SDK, or refuses it. later says that the SDK will answer.
func (c *stdioConn) enqueue(message []byte, l *line) (refusal []byte, later bool) {
	var msg envelope
	err := json.Unmarshal(message, &msg)
	id := parseID(msg.ID)
	_, unparsed := errors.AsType[*json.SyntaxError](err)
	switch {
	case unparsed:
		const advice = "the line is not JSON; send one JSON-RPC message a line"
		return errorResponse(nil, &jsonrpc.Error{Code: jsonrpc.CodeParseError, Message: advice}), false
	case msg.ID != nil && !id.IsValid() && msg.Error == nil:
		return errorResponse(nil, invalidRequest("an id is a string or an integer")), false
	case msg.Method == "" && (msg.Result != nil || msg.Error != nil):
		return nil, false // This server asks nothing, so no response is awaited.
	case err != nil || msg.Version != "2.0" || msg.Method == "":
		const advice = `a request is one object with "jsonrpc": "2.0" and a method`
		return errorResponse(msg.ID, invalidRequest(advice)), false
	case msg.Method == "initialize":
		// Batches left the protocol after this version.
		var params mcp.InitializeParams
		c.batches = json.Unmarshal(msg.Params, &params) == nil && params.ProtocolVersion <= "2025-03-26"
	}

	req := &jsonrpc.Request{ID: id, Method: msg.Method, Params: msg.Params}
	if id.IsValid() {
		x := &exchange{id: msg.ID, line: l}
		if refusal := c.register(id, x); refusal != nil {
			return refusal, false
		}
	}
	c.queue = append(c.queue, req)
	return nil, id.IsValid()
}

func (c *stdioConn) register(id jsonrpc.ID, x *exchange) (refusal []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.refusing:
		return errorResponse(x.id, &jsonrpc.Error{
			Code: jsonrpc.CodeInternalError, Message: "the server is shutting down, so this request started nothing",
		})
	case c.open[id] != nil:
		// Under its id, the refusal would pass for the first request's answer.
		return errorResponse(nil, invalidRequest("the id is in use by a request that has not been answered"))
	}
	c.open[id] = x
	c.unanswered.Add(1)
	return nil
}

func (c *stdioConn) frameOf(id jsonrpc.ID) *frame {
	c.mu.Lock()
	defer c.mu.Unlock()
	return &c.open[id].line.frame
}

func (c *stdioConn) expect(id jsonrpc.ID, written func(bool)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.open[id].receipt = written
}

// Write never fails: the SDK would drop the other answers, and their receipts with them.
func (c *stdioConn) Write(_ context.Context, msg jsonrpc.Message) error {
	resp, ok := msg.(*jsonrpc.Response)
	if !ok {
		if data, err := jsonrpc.EncodeMessage(msg); err == nil {
			c.send(data)
		}
		return nil
	}
	c.mu.Lock()
	x := c.open[resp.ID]
	if x == nil {
		c.mu.Unlock()
		return nil
	}
	delete(c.open, resp.ID)
	c.mu.Unlock()

	defer c.unanswered.Done()
	c.addAnswer(x.line, encodeAnswer(x.id, resp), x.receipt)
	return nil
}

// encodeAnswer returns nil for a cancelled request, which gets no answer.
func encodeAnswer(id json.RawMessage, resp *jsonrpc.Response) []byte {
	if resp.Error == nil {
		return response(id, "result", resp.Result)
	}
	if errors.Is(resp.Error, context.Canceled) {
		return nil
	}
	wire := invalidRequest("%s", resp.Error)
	if coded, ok := errors.AsType[*jsonrpc.Error](resp.Error); ok {
		wire.Code, wire.Data = coded.Code, coded.Data
	}
	return errorResponse(id, wire)
}

// addAnswer adds one message's answer, if it has one, to its line, and sends the
// line's answers when they are complete.
func (c *stdioConn) addAnswer(l *line, answer []byte, receipt func(bool)) {
	c.mu.Lock()
	if answer != nil {
		l.answers = append(l.answers, answer)
	}
	if receipt != nil {
		l.receipts = append(l.receipts, receipt)
	}
	l.left--
	complete := l.left == 0
	c.mu.Unlock()
	if !complete {
		return
	}
	defer l.frame.release()
	if len(l.answers) == 0 {
		return
	}
	data := l.answers[0]
	if l.batch {
		data = slices.Concat([]byte("["), bytes.Join(l.answers, []byte(",")), []byte("]"))
	}
	written := c.send(data)
	for _, receipt := range l.receipts {
		receipt(written)
	}
}

// send writes one line, and reports whether it could.
func (c *stdioConn) send(data []byte) bool {
	written := c.out.write(data)
	if !written {
		c.clientGone()
		c.stopAccepting(nil)
	}
	return written
}
