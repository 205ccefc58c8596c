package upstream

import (
	"context"
	"encoding/json"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptools/mcp-tools/registry"
)

// A tap sits between go-sdk's client and a link, and takes results out before
// the client decodes them. The client would reorder the keys of schemas and
// results, round a schema's big integers, and fail a whole list or result for
// one malformed part.
type tap struct {
	link
	// onEnd is called when the link has nothing more to read.
	onEnd func()

	mu        sync.Mutex
	exchanges map[jsonrpc.ID]*exchange
	progress  map[string]*progressQueue // by token
	heard     time.Time                 // of the latest response or progress
}

func newTap(l link, onEnd func()) *tap {
	return &tap{link: l, onEnd: onEnd, exchanges: map[jsonrpc.ID]*exchange{}, progress: map[string]*progressQueue{}}
}

// An exchange is a request whose result the tap takes. It reaches the tap and
// the link in the request's context.
type exchange struct {
	// cursor, unless nil, is added to the params of a listing.
	cursor *string
	// headers go with a call over streamable HTTP.
	headers http.Header

	// sent is set by the link before any of the request leaves.
	sent atomic.Bool
	// end is where the request ends in a program's stdin.
	end atomic.Int64

	id     jsonrpc.ID // guarded by the tap's mu, like result
	result json.RawMessage
}

type exchangeKey struct{}

// exchangeOf returns the exchange in ctx, or one that nobody reads.
func exchangeOf(ctx context.Context) *exchange {
	if x, ok := ctx.Value(exchangeKey{}).(*exchange); ok {
		return x
	}
	return &exchange{}
}

// Connect makes the tap an [mcp.Transport].
func (t *tap) Connect(context.Context) (mcp.Connection, error) { return t, nil }

func (t *tap) Write(ctx context.Context, msg jsonrpc.Message) error {
	x, tapped := ctx.Value(exchangeKey{}).(*exchange)
	if req, ok := msg.(*jsonrpc.Request); ok && tapped && req.IsCall() {
		t.mu.Lock()
		delete(t.exchanges, x.id) // The client may follow a refused call with a listing.
		x.id = req.ID
		t.exchanges[req.ID] = x
		t.mu.Unlock()
		if x.cursor != nil {
			req.Params = withCursor(req.Params, *x.cursor)
		}
	}
	return t.link.Write(ctx, msg)
}

// Read never waits for a caller: every call's answer comes through it.
func (t *tap) Read(ctx context.Context) (jsonrpc.Message, error) {
	for {
		msg, err := t.link.Read(ctx)
		if err != nil {
			t.onEnd()
			return nil, err
		}
		switch msg := msg.(type) {
		case *jsonrpc.Response:
			t.takeResult(msg)
		case *jsonrpc.Request:
			if msg.Method == "notifications/progress" {
				t.takeProgress(msg.Params)
				continue
			}
		}
		return msg, nil
	}
}

func (t *tap) takeResult(resp *jsonrpc.Response) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.heard = time.Now()
	x := t.exchanges[resp.ID]
	if x == nil {
		return
	}
	// The first response counts, here as in the client.
	delete(t.exchanges, resp.ID)
	if resp.Error == nil {
		x.result = resp.Result
		resp.Result = json.RawMessage(`{}`)
	}
}

func (t *tap) takeProgress(params json.RawMessage) {
	var p mcp.ProgressNotificationParams
	if json.Unmarshal(params, &p) != nil {
		return
	}
	token, _ := p.ProgressToken.(string)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.heard = time.Now()
	if queue := t.progress[token]; queue != nil {
		queue.add(registry.Progress{Done: p.Progress, Total: p.Total, Message: p.Message})
	}
}

// follow puts the progress that bears token into queue, until stop is called.
func (t *tap) follow(token string, queue *progressQueue) (stop func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.progress[token] = queue
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		delete(t.progress, token)
	}
}

// lastHeard returns when the server last showed that it is at work.
func (t *tap) lastHeard() time.Time {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.heard
}

// finish forgets x and returns its result, if one came.
func (t *tap) finish(x *exchange) json.RawMessage {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.exchanges, x.id)
	return x.result
}
