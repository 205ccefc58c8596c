package calls

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/mcptools/mcp-tools/internal/calls/storage"
)

// The bounds on kept results. The oldest go first.
const (
	ResultRetention = time.Hour
	// MaxResults follows from counting each result as at least leastResultBytes.
	MaxResults = storeResultBytes / leastResultBytes

	storeResultBytes = 256 << 20
	// callerResultBytes keeps one caller from pushing out the results of all the others.
	callerResultBytes = 64 << 20
	leastResultBytes  = 64 << 10
)

// A Result is the whole of a result that was too long for one answer. Its JSON names are part of the store's format.
type Result struct {
	// CallID names the result.
	CallID string `json:"-"`
	Tool   string `json:"tool"`
	// Body is text, or else compact JSON. It must not be changed.
	Body   []byte `json:"-"`
	IsJSON bool   `json:"json,omitempty"`
	// Unfinished says that the tool's output went on after Body.
	Unfinished bool `json:"unfinished,omitempty"`
}

type resultHeader struct {
	Result
	Run string `json:"run,omitempty"`
}

func (i Identity) resultOwner() string { return Digest("results", i.Name, i.Caller) }

// KeepResult keeps r for the manifest, caller and explicit run of owner.
func (s *Store) KeepResult(ctx context.Context, owner Identity, r Result) error {
	header, _ := json.Marshal(resultHeader{Result: r, Run: Digest(owner.Run)}) // Strings and flags always marshal.
	row := storage.Result{
		ID: r.CallID, Owner: owner.resultOwner(), Size: max(len(r.Body), leastResultBytes),
		Header: header, Body: r.Body,
	}
	return s.db.Write(ctx, relaxed, func(tx storage.Tx) error {
		now, err := tx.Now()
		if err != nil {
			return err
		}
		row.KeepUntil = now.Add(ResultRetention)
		if err := tx.PutResult(row); err != nil {
			return err
		}
		if err := tx.TrimResults(row.Owner, callerResultBytes); err != nil {
			return err
		}
		return tx.TrimResults("", storeResultBytes)
	})
}

// Result returns what [Store.KeepResult] has kept for the same owner, or [ErrNotFound].
func (s *Store) Result(ctx context.Context, owner Identity, callID string) (Result, error) {
	row, err := s.db.Result(ctx, owner.resultOwner(), callID)
	if err != nil {
		return Result{}, err
	}
	if row.ID == "" {
		return Result{}, ErrNotFound
	}
	var header resultHeader
	if err := json.Unmarshal(row.Header, &header); err != nil {
		return Result{}, fmt.Errorf("the result of call %s is damaged: %w", callID, err)
	}
	if header.Run != Digest(owner.Run) {
		return Result{}, ErrNotFound
	}
	header.CallID, header.Body = callID, row.Body
	return header.Result, nil
}
