package calls

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/calls/storage"
	"github.com/mcptools/mcp-tools/internal/plainjson"
)

// A Grant is the stored form of a grant. Its JSON names are part of the store's format.
type Grant struct {
	approval.Grant
	Granter approval.Reviewer `json:"granter"`
	// Validity is that of the tool when the grant was made.
	Validity string `json:"validity"`
	// Named are the requirements that name people, of the request that the grant was made from.
	Named []approval.Requirement `json:"named,omitempty"`
	// LogKeep is that of the same request.
	LogKeep time.Duration `json:"log_keep,omitempty"`
}

// CouldBeMadeBy reports whether the granter, as they are known now, could still have made the grant.
func (g Grant) CouldBeMadeBy(granter approval.Reviewer) bool {
	return approval.Request{Requirements: g.Named}.MayGrant(granter)
}

// grantPrefix keeps the id of a grant apart from those of requests, which are hexadecimal.
const grantPrefix = "g"

func newGrantID() string { return grantPrefix + strings.ToLower(rand.Text()[:15]) }

// grantKey names the grants that may cover the calls of one tool, caller and explicit run.
func grantKey(name, tool, caller, run, validity string) string {
	return Digest("grant", name, tool, caller, run, validity)
}

func (g Grant) key() string { return grantKey(g.Name, g.Tool, g.Caller, g.RunID, g.Validity) }

// ballot is the vote that the grant casts.
func (g Grant) ballot() ballot {
	return ballot{Decision: approval.Decision{Approved: true, Grant: g.ID}.By(g.Granter)}
}

// CoversGrant reports whether g was made for a tool of this validity.
func (v Validity) CoversGrant(g Grant) bool {
	return g.Validity == v.current || g.Validity == v.format1
}

// decodeGrants leaves out a grant that cannot be read, which therefore covers nothing.
func decodeGrants(rows []storage.Grant, err error) ([]Grant, error) {
	var grants []Grant
	for _, row := range rows {
		var g Grant
		if json.Unmarshal(row.Body, &g) != nil || g.ID != row.ID {
			continue
		}
		if g.State == approval.GrantLive && !g.ExpiresAt.After(row.ReadAt) {
			g.State = approval.GrantExpired
		}
		grants = append(grants, g)
	}
	return grants, err
}

func putGrant(tx storage.Tx, g Grant) error {
	if g.Uses > 0 && g.Used >= g.Uses {
		g.State = approval.GrantUsedUp
	}
	body, err := plainjson.Marshal(g)
	if err != nil {
		return err
	}
	row := storage.Grant{ID: g.ID, Key: g.key(), Scope: g.Name, KeepUntil: g.ExpiresAt.Add(RequestRetention),
		Body: body}
	if g.State == approval.GrantLive {
		row.LiveUntil = g.ExpiresAt
	}
	return tx.PutGrant(row)
}

// LiveGrants returns the grants that are bound to the calls of an identity, whatever their arguments.
func (w *Worker) LiveGrants(ctx context.Context, i Identity, v Validity) ([]Grant, error) {
	keys := []string{
		grantKey(i.Name, i.Tool, i.Caller, i.Run, v.current), grantKey(i.Name, i.Tool, i.Caller, i.Run, v.format1),
	}
	return w.grantQueries.share(ctx, w.store.db, keys)
}

// usableGrant returns the first of one caller's grants that is still live and meets all of required.
func usableGrant(tx storage.Tx, offered []Grant, required []approval.Requirement) (*Grant, error) {
	request := approval.Request{Requirements: required}
	for _, offer := range offered {
		if !request.MayGrant(offer.Granter) {
			continue
		}
		query := storage.GrantQuery{Keys: []string{offer.key()}, IDPrefix: offer.ID, Live: true}
		live, err := decodeGrants(tx.Grants(query))
		if err != nil {
			return nil, err
		}
		if len(live) == 1 {
			// The offer knows the granter's groups as they are now.
			live[0].Granter = offer.Granter
			return &live[0], nil
		}
	}
	return nil, nil
}

// Grants returns the live grants of the named manifest, or all that are still kept, newest first.
func (s *Store) Grants(ctx context.Context, name string, all bool) ([]Grant, error) {
	return decodeGrants(s.db.Grants(ctx, storage.GrantQuery{Scope: name, Live: !all}))
}

// GetGrant returns the one grant whose id starts with prefix.
func (s *Store) GetGrant(ctx context.Context, prefix string) (Grant, error) {
	if prefix == "" {
		return Grant{}, ErrNoSuchGrant
	}
	return onlyGrant(decodeGrants(s.db.Grants(ctx, storage.GrantQuery{IDPrefix: prefix})))
}

// ErrNoSuchGrant means that no grant has the id.
var ErrNoSuchGrant = errors.New("no such grant")

func onlyGrant(grants []Grant, err error) (Grant, error) {
	switch {
	case err != nil:
		return Grant{}, err
	case len(grants) == 0:
		return Grant{}, ErrNoSuchGrant
	case len(grants) > 1:
		return Grant{}, ErrAmbiguous
	}
	return grants[0], nil
}

// RevokeGrant ends a grant, and returns it. One that has already ended is left as it is.
func (s *Store) RevokeGrant(ctx context.Context, prefix, by, reason string) (Grant, error) {
	g, err := s.GetGrant(ctx, prefix)
	if err != nil {
		return g, err
	}
	var revoked Grant
	err = s.db.Write(ctx, durable, func(tx storage.Tx) error {
		now, err := tx.Now()
		if err != nil {
			return err
		}
		revoked, err = onlyGrant(decodeGrants(tx.Grants(storage.GrantQuery{Keys: []string{g.key()}, IDPrefix: g.ID})))
		if err != nil || revoked.State != approval.GrantLive {
			return err
		}
		revoked.State, revoked.RevokedBy, revoked.Reason = approval.GrantRevoked, by, reason
		if err := putGrant(tx, revoked); err != nil {
			return err
		}
		entries, err := encodeEntries([]Entry{{
			Time: now, Name: g.Name, RunID: g.RunID, Caller: g.Caller, Tool: g.Tool, Outcome: GrantRevoked,
			RequestID: g.RequestID, Decision: Revoked, DecidedBy: by, Reason: reason, Grant: g.ID, Keep: g.LogKeep,
		}})
		if err != nil {
			return err
		}
		return tx.Append(entries)
	})
	return revoked, err
}
