package calls

import (
	"context"

	"github.com/mcptools/mcp-tools/internal/calls/storage"
)

// This file ends a request whose preview is no longer true, and leads its callers on to a new one.
//
// A void request stays live until it is replaced. So a retry finds it, with or without a token, whatever has
// become of the caller that voided it. Any caller that finds it proposes the replacement, and one wins.

// Void ends an approved request whose preview is no longer true. Unless it is to be replaced, it leaves no
// outcome to collect, and an identical call is a new one.
func (w *Worker) Void(ctx context.Context, id, invocation string, o Outcome, toReplace bool) (*Call, error) {
	return w.step(ctx, id, durable, func(c *Call, _ storage.Tx) error {
		if c.State != Approved || !c.BelongsTo(invocation) {
			return &StateError{c}
		}
		c.record.Void, c.row.Live = true, toReplace
		return c.refuse(o)
	})
}

// EndVoid settles that nothing will replace a void request, so that its caller can be told that nothing ran.
func (w *Worker) EndVoid(ctx context.Context, id, invocation string) (*Call, error) {
	return w.step(ctx, id, durable, func(c *Call, _ storage.Tx) error {
		if !c.AwaitsReplacement() || !c.BelongsTo(invocation) {
			return &StateError{c}
		}
		c.row.Live = false
		c.row.Revision++
		return nil
	})
}

// AwaitsReplacement reports whether the request is void, and its caller should open one that Replaces it.
func (c *Call) AwaitsReplacement() bool { return c.record.Void && c.Live() }

// Replaced reports whether the request is void, and its id stands for another call in [Worker.Resume].
func (c *Call) Replaced() bool { return c.record.ReplacedBy != "" }

// openReplacement is [Worker.open] for a proposal that Replaces a void request.
func (w *Worker) openReplacement(tx storage.Tx, p Proposal, keys []string, start Start) (*Call, error) {
	void, err := first(tx.Calls(storage.Query{IDs: []string{p.Replaces}}))
	if err != nil {
		return nil, err
	}
	if !void.AwaitsReplacement() || !void.BelongsTo(p.Invocation) {
		return nil, &StateError{void}
	}
	replacement, err := w.open(tx, p, keys, start)
	if err != nil {
		return replacement, err
	}
	void.record.ReplacedBy, void.row.Live = replacement.ID, false
	void.row.Revision++
	return replacement, put(tx, void)
}
