package calls

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/calls/storage"
	"github.com/mcptools/mcp-tools/internal/plainjson"
)

// This file keeps what reviewers are shown of a request, and binds their approval to it.

// ErrNeedsView means that a proposal would be put to reviewers, and has no view for them yet.
var ErrNeedsView = errors.New("the request has no view")

// A View is what reviewers see of one set of arguments. Its JSON names are part of the store's format.
type View struct {
	// Summary is kept in the record, for a brief list.
	Summary string            `json:"-"`
	Effect  string            `json:"effect,omitempty"`
	Preview *approval.Preview `json:"preview,omitempty"`
	// Digest, unless empty, is that of the whole preview, which must be the same at the start.
	Digest string `json:"digest,omitempty"`
}

// A Binding is a preview that a reviewer has relied on. Its JSON names are part of the store's format.
type Binding struct {
	Arguments json.RawMessage `json:"arguments"`
	Digest    string          `json:"digest"`
}

// LacksView reports whether the call may yet run, and has been edited since its view was made.
func (c *Call) LacksView() bool {
	return (c.State == Pending || c.State == Approved) && !c.Damaged && c.record.ViewedEdits != c.Edits
}

// Bindings returns the previews that must not have changed when the call starts: that of the arguments
// that would run, and the one that their editor saw. The call must have its payload.
func (c *Call) Bindings() (bindings []Binding) {
	if c.beforeEdit != nil {
		bindings = append(bindings, *c.beforeEdit)
	}
	if c.digest != "" {
		bindings = append(bindings, Binding{c.CurrentArguments(), c.digest})
	}
	return bindings
}

// setView has the payload written anew. The call must have it.
func (c *Call) setView(v View) (err error) {
	c.Summary, c.record.Summary = v.Summary, v.Summary
	c.Effect, c.Preview, c.digest = v.Effect, v.Preview, v.Digest
	c.row.Payload, err = plainjson.Marshal(c.payload())
	return err
}

// dropView is for arguments that an edit is about to replace.
func (c *Call) dropView() error {
	if c.digest != "" {
		c.beforeEdit = &Binding{c.CurrentArguments(), c.digest}
	}
	return c.setView(View{})
}

// ShowEdit gives a request the view of its latest edit. edits is the count of edits that v is for.
func (w *Worker) ShowEdit(ctx context.Context, id string, edits int, v View) (*Call, error) {
	return w.step(ctx, id, relaxed, func(c *Call, tx storage.Tx) error {
		if !c.LacksView() || c.Edits != edits {
			return &StateError{c}
		}
		if err := c.needPayload(tx.Calls); err != nil {
			return err
		}
		c.record.ViewedEdits = edits
		c.row.Revision++
		return c.setView(v)
	})
}
