package access

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/store"
)

// Requests implements [Source]. It leaves f.Name to the server; see [Remote.Manifest].
func (s *Remote) Requests(ctx context.Context, f store.Filter) iter.Seq2[*Request, error] {
	query := url.Values{
		"all": {strconv.FormatBool(f.All)}, "brief": {strconv.FormatBool(f.Brief)}, "limit": {strconv.Itoa(f.Limit)},
	}
	return func(yield func(*Request, error) bool) {
		err := readList(ctx, s, "requests?"+query.Encode(), func(r Request, reply http.Header) bool {
			listed, err := s.stamped(&r, reply)
			return yield(listed, err) && err == nil
		})
		if err != nil {
			yield(nil, err)
		}
	}
}

// Get implements [Source].
func (s *Remote) Get(ctx context.Context, prefix string) (*Request, error) {
	return s.request(ctx, http.MethodGet, prefix, "", nil)
}

// A decisionBody is a decision as the API takes it.
type decisionBody struct {
	Reason          string          `json:"reason,omitempty"`
	EditedArguments json.RawMessage `json:"edited_arguments,omitempty"`
	Edits           *int            `json:"edits,omitempty"`
	Revision        *int            `json:"revision,omitempty"`
	Grant           *grantBody      `json:"grant,omitempty"`
}

type grantBody struct {
	When string `json:"when"`
	For  string `json:"for,omitempty"`
	Uses int    `json:"uses,omitempty"`
}

// Review implements [Source].
func (s *Remote) Review(ctx context.Context, id string, d approval.Decision) (*Request, error) {
	action, body := "/deny", decisionBody{Reason: d.Reason, Edits: d.SeenEdits, Revision: d.SeenRevision}
	if d.Approved {
		action, body.EditedArguments = "/approve", d.EditedArguments
	}
	if allow := d.Allow; allow != nil {
		body.Grant = &grantBody{When: allow.When, Uses: allow.Uses}
		if allow.For != 0 {
			body.Grant.For = allow.For.String()
		}
	}
	return s.request(ctx, http.MethodPost, id, action, body)
}

// Revoke implements [Source].
func (s *Remote) Revoke(ctx context.Context, id string) (*Request, error) {
	return s.request(ctx, http.MethodPost, id, "/revoke", nil)
}

// request reads or changes one request.
func (s *Remote) request(ctx context.Context, method, id, action string, body any) (*Request, error) {
	if !isPathSegment(id) {
		return nil, store.ErrNotFound
	}
	var r Request
	reply, err := s.exchange(ctx, method, "requests/"+url.PathEscape(id)+action, body, &r)
	switch {
	case isRefusal(err, "not-found"):
		return nil, store.ErrNotFound
	case isRefusal(err, "too-late") && method == http.MethodPost:
		return nil, s.asStateError(ctx, id, err)
	case err != nil:
		return nil, err
	}
	return s.stamped(&r, reply)
}

// stamped gives a request the time at which the store read it, since this machine's clock may differ.
func (s *Remote) stamped(r *Request, reply http.Header) (*Request, error) {
	readAt, err := time.Parse(time.RFC3339Nano, reply.Get("X-Store-Time"))
	if err != nil { // A proxy may drop the header.
		readAt = time.Now()
	}
	if r.Call == nil {
		return nil, s.notTheAPI("with JSON that is no request")
	}
	r.ReadAt = readAt
	return r, nil
}

// asStateError adds the request as it stands to a refusal, as the store does.
func (s *Remote) asStateError(ctx context.Context, id string, refusal error) error {
	now, err := s.Get(ctx, id)
	if err != nil {
		return refusal
	}
	return &store.StateError{Call: now.Call}
}

// isPathSegment is false for an id that would turn one address of the API into another.
func isPathSegment(id string) bool { return id != "" && id != "." && id != ".." && id != "/" }

// Grants implements [Source]. It leaves f.Name to the server; see [Remote.Manifest].
func (s *Remote) Grants(ctx context.Context, f store.GrantFilter) ([]approval.Grant, error) {
	grants := []approval.Grant{}
	_, err := s.exchange(ctx, http.MethodGet, "grants?all="+strconv.FormatBool(f.All), nil, &grants)
	return grants, err
}

// GetGrant implements [Source].
func (s *Remote) GetGrant(ctx context.Context, prefix string) (approval.Grant, error) {
	return s.grant(ctx, http.MethodGet, prefix, "")
}

// RevokeGrant implements [Source].
func (s *Remote) RevokeGrant(ctx context.Context, prefix string) (approval.Grant, error) {
	return s.grant(ctx, http.MethodPost, prefix, "/revoke")
}

// grant reads or changes one grant.
func (s *Remote) grant(ctx context.Context, method, id, action string) (g approval.Grant, err error) {
	if !isPathSegment(id) {
		return g, store.ErrNoSuchGrant
	}
	_, err = s.exchange(ctx, method, "grants/"+url.PathEscape(id)+action, nil, &g)
	if isRefusal(err, "not-found") {
		return g, store.ErrNoSuchGrant
	}
	return g, err
}

func isRefusal(err error, kind string) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && r.Kind == kind
}
