package calls

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/calls/storage"
	"github.com/mcptools/mcp-tools/schema"
)

// Checks are what a decision must pass beyond what the store knows. Each may be nil.
type Checks struct {
	// Evaluate reads the condition of a grant.
	Evaluate approval.Evaluator
	// Edit returns what edited arguments would need from reviewers, or why they must not run.
	Edit func(ctx context.Context, request *Call, edit json.RawMessage) ([]approval.Requirement, error)
	// Redact masks what must not be logged in a JSON value that a reviewer has written.
	Redact func(request *Call, value json.RawMessage) json.RawMessage
}

// Review records a person's decision, durably, along with the grant that it asks for.
func (s *Store) Review(ctx context.Context, id string, d approval.Decision, checks Checks) (*Call, error) {
	var request *Call
	var b ballot
	readAndCheck := func(read reader) (err error) {
		request, err = first(read(storage.Query{IDs: []string{id}, Detail: storage.WithPayload}))
		if err == nil {
			b, err = request.check(ctx, d, checks)
		}
		return err
	}
	// The checks of an edit or a grant run others' code and may be slow, so they come before the transaction.
	// So does the read for an approval that does not say what it saw, lest it cover an edit made while it waits.
	saysWhatItSaw := d.SeenEdits != nil || d.SeenRevision != nil
	isPlain := len(d.EditedArguments) == 0 && d.Allow == nil && (saysWhatItSaw || !d.Approved)
	if !isPlain {
		if err := readAndCheck(s.reader(ctx)); err != nil {
			return request, err
		}
	}
	reviewed, err := s.update(ctx, id, durable, func(c *Call, tx storage.Tx) error {
		if isPlain {
			if err := readAndCheck(tx.Calls); err != nil {
				return err
			}
		}
		c.usePayload(request.payload())
		if err := c.vote(b); err != nil || b.Allow == nil {
			return err
		}
		return c.makeGrant(tx, b)
	})
	late, isLate := errors.AsType[*StateError](err)
	switch {
	case isLate:
		return late.Call, err
	case err != nil:
		return request, err // The other snapshot may show a vote that was not kept.
	case b.Allow != nil:
		s.wakeCoverable(ctx, reviewed)
	}
	return reviewed, nil
}

// check returns the ballot for a decision on the request as it stands.
func (c *Call) check(ctx context.Context, d approval.Decision, checks Checks) (b ballot, err error) {
	switch {
	case c.Damaged:
		return b, ErrDamaged
	case !c.Inbox:
		return b, ErrNotInbox
	}
	if err := c.mayVote(d); err != nil {
		return b, err
	}
	b.Decision, b.Grant = d, ""
	if checks.Redact != nil {
		b.redact = func(value json.RawMessage) json.RawMessage { return checks.Redact(c, value) }
	}
	if b.SeenEdits == nil && b.Approved {
		b.SeenEdits = &c.Edits
	}
	b.EditedArguments, err = c.prepareEdit(ctx, d)
	if err != nil {
		return b, err
	}
	if b.EditedArguments != nil && checks.Edit != nil {
		b.editNeeds, err = checks.Edit(ctx, c, b.EditedArguments)
	}
	if err != nil || b.Allow == nil {
		return b, err
	}
	b.madeGrant = newGrantID()
	return b, c.checkAllowance(ctx, b, checks.Evaluate)
}

// prepareEdit returns the decision's edit as the tool will get it and reviewers see it, or nil if it has none.
func (c *Call) prepareEdit(ctx context.Context, d approval.Decision) (json.RawMessage, error) {
	edit := bytes.TrimSpace(d.EditedArguments)
	if !d.Approved || len(edit) == 0 || string(edit) == "null" {
		return nil, nil
	}
	input, edited, err := c.prepare(ctx, edit)
	if err != nil {
		return nil, err
	}
	return input.InDeclaredOrder(edited.JSON), nil
}

// prepare validates arguments against the schema that is stored with the request.
func (c *Call) prepare(ctx context.Context, arguments json.RawMessage) (*schema.Schema, schema.Arguments, error) {
	input, err := schema.Compile(c.Schema)
	if err != nil {
		return nil, schema.Arguments{}, fmt.Errorf("the schema stored with request %s: %w", c.ID, err)
	}
	prepared, err := input.PrepareContext(ctx, arguments)
	return input, prepared, err
}
