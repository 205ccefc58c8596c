package web

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/app/manifest"
	"github.com/mcptools/mcp-tools/store"
)

func (a *api) listGrants(ctx context.Context, x apiRequest) (any, error) {
	f := store.GrantFilter{Name: a.Name}
	if err := readQuery(x.URL, parameters{"all": boolean(&f.All)}); err != nil {
		return nil, err
	}
	return a.store.Grants(ctx, f)
}

func (a *api) showGrant(ctx context.Context, x apiRequest) (any, error) {
	return a.getGrant(ctx, x.PathValue("id"))
}

// getGrant returns the grant whose id starts with prefix, if it is in the reviewer's scope.
func (a *api) getGrant(ctx context.Context, prefix string) (approval.Grant, error) {
	if !isText(prefix) {
		return approval.Grant{}, store.ErrNoSuchGrant
	}
	g, err := a.store.GetGrant(ctx, prefix)
	if err == nil && a.Name != "" && g.Name != a.Name {
		return approval.Grant{}, store.ErrNoSuchGrant
	}
	return g, err
}

// revokeGrant is open to every reviewer, since it can only make more calls ask.
func (a *api) revokeGrant(ctx context.Context, x apiRequest) (any, error) {
	g, err := a.getGrant(ctx, x.PathValue("id"))
	if err != nil {
		return nil, err
	}
	if err := x.readBody(&struct{}{}); err != nil {
		return nil, err
	}
	by := x.reviewer().Name
	g, err = a.store.RevokeGrant(ctx, g.ID, by)
	if err != nil {
		return nil, err
	}
	a.Logger.InfoContext(ctx, "grant ended", "grant", g.ID, "tool", g.Tool, "state", g.State, "by", by)
	return g, nil
}

// readAllowance reads the grant in a decision's body, and returns nil if there is none. It refuses unknown
// keys and zeros, either of which would otherwise make a wider grant than was meant.
func readAllowance(grant json.RawMessage) (*approval.Allowance, error) {
	if len(grant) == 0 || string(grant) == "null" {
		return nil, nil
	}
	var asked struct {
		When string  `json:"when"`
		For  *string `json:"for"`
		Uses *int    `json:"uses"`
	}
	dec := json.NewDecoder(bytes.NewReader(grant))
	dec.DisallowUnknownFields()
	if err := dec.Decode(&asked); err != nil {
		return nil, badGrant(`write it like {"when": "args.amount < 50", "for": "30m", "uses": 50}: %v`, err)
	}
	allow := &approval.Allowance{When: asked.When}
	if asked.For != nil {
		var ok bool
		allow.For, ok = manifest.ParseDuration(*asked.For)
		if !ok || allow.For <= 0 {
			return nil, badGrant("`for` is a length of time above zero, such as 30m, 8h or 1d, not %.40q", *asked.For)
		}
	}
	if asked.Uses != nil {
		allow.Uses = *asked.Uses
		if allow.Uses < 1 {
			return nil, badGrant("`uses` is at least 1; leave it out for any number")
		}
	}
	return allow, nil
}

func badGrant(format string, args ...any) *refusal {
	return refuse(http.StatusUnprocessableEntity, "bad-grant", store.ErrBadGrant.Error()+": "+format, args...)
}
