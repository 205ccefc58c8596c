package upstream

import (
	"context"
	"io"
	"log/slog"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// An inbox is what the two links over HTTP have in common: a message leaves in a request
// of its own, and whatever comes back, on any response, is queued for Read.
type inbox struct {
	incoming chan jsonrpc.Message
	open     context.Context // ends with the link
	stop     context.CancelFunc
}

func newInbox() inbox {
	open, stop := context.WithCancel(context.Background())
	return inbox{incoming: make(chan jsonrpc.Message), open: open, stop: stop}
}

func (b *inbox) Read(context.Context) (jsonrpc.Message, error) {
	select {
	case msg := <-b.incoming:
		return msg, nil
	case <-b.open.Done():
		return nil, io.EOF
	}
}

func (b *inbox) receive(msg jsonrpc.Message) {
	select {
	case b.incoming <- msg:
	case <-b.open.Done():
	}
}

// write hands a call's failure to Read, as the call's response. The client would
// take an error of Write for the end of the whole session.
func (b *inbox) write(
	ctx context.Context, msg jsonrpc.Message, post func(context.Context, jsonrpc.Message) error, logger *slog.Logger,
) error {
	if b.open.Err() != nil {
		return errClosed
	}
	postWhileOpen := func() error {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(b.open, cancel)()
		return post(ctx, msg)
	}
	req, _ := msg.(*jsonrpc.Request)
	if req != nil && req.IsCall() {
		exchangeOf(ctx).sent.Store(true)
		go func() {
			err := postWhileOpen()
			if err != nil && ctx.Err() == nil {
				b.receive(&jsonrpc.Response{ID: req.ID, Error: err})
			}
		}()
		return nil
	}
	err := postWhileOpen()
	if req != nil && req.Method == "notifications/initialized" {
		return err
	}
	if err != nil {
		logger.Debug("the upstream did not take a message", "error", err)
	}
	return nil
}

// unread is false, because no status proves that the server did not act.
func (b *inbox) unread(*exchange) bool { return false }
