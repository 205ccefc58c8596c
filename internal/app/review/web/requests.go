package web

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/app/review/access"
	"github.com/mcptools/mcp-tools/internal/app/review/offer"
	"github.com/mcptools/mcp-tools/store"
)

const maxBodyBytes = 4 << 20

// view returns a request as the reviewer sees it, who can do nothing about one of their own.
func (x apiRequest) view(c *store.Call) *access.Request {
	if x.made(c) {
		return &access.Request{Call: c}
	}
	return access.SeenBy(x.reviewer(), c)
}

func (a *api) list(ctx context.Context, x apiRequest) (any, error) {
	f := store.Filter{Name: a.Name, Brief: true}
	var brief bool
	err := readQuery(x.URL, parameters{"all": boolean(&f.All), "limit": count(&f.Limit), "brief": boolean(&brief)})
	if err != nil {
		return nil, err
	}
	calls, err := a.store.List(ctx, f)
	if len(calls) == 0 {
		return []*store.Call{}, err
	}
	x.sendStoreTime(calls[0])
	views := make([]*access.Request, len(calls))
	for i, c := range calls {
		views[i] = x.view(c)
	}
	if brief {
		return views, nil
	}
	return longList{outline: views, items: func(ctx context.Context, send func(any) error) error {
		for _, c := range calls {
			whole, err := a.withArguments(ctx, *c)
			if errors.Is(err, store.ErrNotFound) {
				continue // It has just passed its retention.
			}
			if err != nil {
				return err
			}
			if err := send(x.view(whole)); err != nil {
				return err
			}
		}
		return nil
	}}, nil
}

// withArguments completes a brief request, and leaves its state as it was listed.
func (a *api) withArguments(ctx context.Context, listed store.Call) (*store.Call, error) {
	stored, err := a.store.Get(ctx, listed.ID)
	if err != nil {
		return nil, err
	}
	listed.Arguments, listed.Schema, listed.Description = stored.Arguments, stored.Schema, stored.Description
	listed.Damaged = stored.Damaged
	if listed.Edits == stored.Edits {
		listed.Effect, listed.Preview = stored.Effect, stored.Preview
	}
	return &listed, nil
}

func (a *api) show(ctx context.Context, x apiRequest) (any, error) {
	var brief bool
	if x.URL.Query().Has("brief") { // Other parameters are passed over here, as they always were.
		if err := readQuery(x.URL, parameters{"brief": boolean(&brief)}); err != nil {
			return nil, err
		}
	}
	c, err := a.get(ctx, x.PathValue("id"), brief)
	if err != nil {
		return nil, err
	}
	x.sendStoreTime(c)
	return x.view(c), nil
}

// offers suggests grants to make along with an approval.
func (a *api) offers(ctx context.Context, x apiRequest) (any, error) {
	c, err := a.get(ctx, x.PathValue("id"), false)
	if err != nil {
		return nil, err
	}
	return append([]offer.Offer{}, offer.For(x.view(c))...), nil
}

// get returns the request whose id starts with prefix, if it is in the reviewer's scope.
func (a *api) get(ctx context.Context, prefix string, brief bool) (*store.Call, error) {
	if !isText(prefix) {
		return nil, store.ErrNotFound
	}
	get := a.store.Get
	if brief {
		get = a.store.GetBrief
	}
	c, err := get(ctx, prefix)
	if err == nil && a.Name != "" && c.Name != a.Name {
		return nil, store.ErrNotFound
	}
	return c, err
}

// sendStoreTime sends the clock that expiry goes by. In the body, it would defeat the ETag.
func (x apiRequest) sendStoreTime(c *store.Call) {
	x.reply.Header().Set("X-Store-Time", c.ReadAt.UTC().Format(time.RFC3339Nano))
}

func (a *api) approve(ctx context.Context, x apiRequest) (any, error) {
	var body struct {
		Reason          string          `json:"reason"`
		EditedArguments json.RawMessage `json:"edited_arguments"`
		Edits           *int            `json:"edits"`
		Revision        *int            `json:"revision"`
		Grant           json.RawMessage `json:"grant"`
	}
	return a.decide(ctx, x, &body, func(id string) (*store.Call, error) {
		allow, err := readAllowance(body.Grant)
		if err != nil {
			return nil, err
		}
		d := approval.Decision{
			Approved: true, Reason: body.Reason, EditedArguments: body.EditedArguments, SeenEdits: body.Edits,
			SeenRevision: body.Revision, Allow: allow,
		}
		return a.Review(ctx, id, d.By(x.reviewer()))
	})
}

func (a *api) deny(ctx context.Context, x apiRequest) (any, error) {
	var body struct {
		Reason   string `json:"reason"`
		Edits    *int   `json:"edits"`
		Revision *int   `json:"revision"`
		// Grant is read so that the store can say why a denial makes none.
		Grant json.RawMessage `json:"grant"`
	}
	return a.decide(ctx, x, &body, func(id string) (*store.Call, error) {
		allow, err := readAllowance(body.Grant)
		if err != nil {
			return nil, err
		}
		d := approval.Decision{Reason: body.Reason, SeenEdits: body.Edits, SeenRevision: body.Revision, Allow: allow}
		return a.Review(ctx, id, d.By(x.reviewer()))
	})
}

func (a *api) revoke(ctx context.Context, x apiRequest) (any, error) {
	return a.decide(ctx, x, &struct{}{}, func(id string) (*store.Call, error) {
		return a.store.Revoke(ctx, id, x.reviewer().Name)
	})
}

// A change updates the request with the given id.
type change func(id string) (*store.Call, error)

// decide reads body and applies a change, unless the request is the reviewer's own.
func (a *api) decide(ctx context.Context, x apiRequest, body any, apply change) (any, error) {
	c, err := a.get(ctx, x.PathValue("id"), true)
	if err != nil {
		return nil, err
	}
	if x.made(c) {
		return nil, refuse(http.StatusForbidden, "own-request",
			"%q made this request, so another reviewer must decide it", c.Caller)
	}
	if err := x.readBody(body); err != nil {
		return nil, err
	}
	c, err = apply(c.ID)
	if err != nil {
		return nil, err
	}
	a.Logger.InfoContext(ctx, "request decided",
		"request", c.ID, "tool", c.Tool, "state", c.State, "edited", c.Edited(), "by", x.reviewer().Name)
	x.sendStoreTime(c)
	return x.view(c), nil
}

// readBody refuses unknown fields, or a misspelt edit would approve the model's own arguments.
func (x apiRequest) readBody(into any) error {
	data, err := io.ReadAll(http.MaxBytesReader(x.reply, x.Body, maxBodyBytes))
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return refuse(http.StatusRequestEntityTooLarge, "bad-request", "the body is over the limit of 4 MiB")
	}
	if err != nil {
		return badRequest("the body cannot be read: %v", err)
	}
	data = bytes.TrimSpace(data)
	if len(data) == 0 {
		return nil
	}
	if data[0] != '{' || !json.Valid(data) {
		return badRequest("the body must be empty, or one JSON object")
	}
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.DisallowUnknownFields()
	if err := dec.Decode(into); err != nil {
		return badRequest("the body does not fit this address: %v", err)
	}
	return nil
}
