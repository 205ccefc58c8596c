package upstream

import (
	"context"
	"encoding/json"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptools/mcp-tools/registry"
)

// A tap sits between go-sdk's client and a link, and takes results out before
// the client decodes them. The client would round big integers, reorder a
// schema's keys, and fail a whole list for one malformed tool.
type tap struct {
	link
	// ended is set once the link is known to be of no more use.
	ended  atomic.Bool
	tokens atomic.Int64

	mu        sync.Mutex
	exchanges map[jsonrpc.ID]*exchange
}

// An exchange is a request whose result the tap takes. It reaches the tap and
// the link in the request's context.
type exchange struct {
	token    string
	progress func(registry.Progress)
	// delivered is set when the request is sent, and cleared by a link that
	// knows that it was not acted on.
	delivered atomic.Bool

	id     jsonrpc.ID // guarded by the tap's mu, like result
	result json.RawMessage
}

type exchangeKey struct{}

// markUndelivered records that the server did not act on the request that ctx belongs to.
func markUndelivered(ctx context.Context) {
	if x, ok := ctx.Value(exchangeKey{}).(*exchange); ok {
		x.delivered.Store(false)
	}
}

// Connect makes the tap an [mcp.Transport].
func (t *tap) Connect(context.Context) (mcp.Connection, error) { return t, nil }

func (t *tap) Write(ctx context.Context, msg jsonrpc.Message) error {
	x, tapped := ctx.Value(exchangeKey{}).(*exchange)
	if req, ok := msg.(*jsonrpc.Request); ok && tapped && req.IsCall() {
		t.mu.Lock()
		x.id, t.exchanges[req.ID] = req.ID, x
		t.mu.Unlock()
		x.delivered.Store(true)
	}
	return t.link.Write(ctx, msg)
}

func (t *tap) Read(ctx context.Context) (jsonrpc.Message, error) {
	msg, err := t.link.Read(ctx)
	if err != nil {
		t.ended.Store(true)
		return nil, err
	}
	switch msg := msg.(type) {
	case *jsonrpc.Response:
		t.takeResult(msg)
	case *jsonrpc.Request:
		if msg.Method == "notifications/progress" {
			t.passProgress(msg.Params)
		}
	}
	return msg, nil
}

func (t *tap) takeResult(resp *jsonrpc.Response) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if x := t.exchanges[resp.ID]; x != nil && resp.Error == nil {
		x.result, resp.Result = resp.Result, json.RawMessage(`{}`)
		return
	}
	// The client tells the version only to connections of its own package.
	var handshake struct {
		ProtocolVersion string `json:"protocolVersion"`
	}
	if json.Unmarshal(resp.Result, &handshake) == nil && handshake.ProtocolVersion != "" {
		t.negotiated(handshake.ProtocolVersion)
	}
}

// passProgress reports from the reading goroutine, so that no report can
// overtake another, or the result.
func (t *tap) passProgress(params json.RawMessage) {
	var p mcp.ProgressNotificationParams
	if json.Unmarshal(params, &p) != nil {
		return
	}
	if x := t.withToken(p.ProgressToken); x != nil {
		x.progress(registry.Progress{Done: p.Progress, Total: p.Total, Message: p.Message})
	}
}

func (t *tap) withToken(token any) *exchange {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, x := range t.exchanges {
		if x.progress != nil && token == x.token {
			return x
		}
	}
	return nil
}

// finish forgets x and returns its result, if one came.
func (t *tap) finish(x *exchange) json.RawMessage {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.exchanges, x.id)
	return x.result
}
