package console

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/app/review/access"
	"github.com/mcptools/mcp-tools/internal/app/review/visible"
	"github.com/mcptools/mcp-tools/schema"
	"github.com/mcptools/mcp-tools/store"
)

// CheckEdit refuses text that is not a JSON object. The store would take an
// empty or null edit for none, and approve the model's own arguments.
func CheckEdit(text []byte) error {
	var raw json.RawMessage
	if err := json.Unmarshal(text, &raw); err != nil {
		return printable{fmt.Errorf("the arguments are not JSON: %w", err)}
	}
	if !bytes.HasPrefix(raw, []byte("{")) {
		return errors.New(`the arguments must be a JSON object, such as {"amount": 90}`)
	}
	return nil
}

// Decide records the reviewer's decision on the request that prefix names.
//
// Unless d says how many edits were seen, it is for the arguments as they stand. A person at a terminal
// is first shown another reviewer's edit, which may be newer than their last look, and asked through in.
func (c *Console) Decide(ctx context.Context, prefix string, d approval.Decision, in io.Reader) error {
	call, err := c.find(ctx, prefix)
	if err != nil {
		return err
	}
	if d.SeenEdits != nil {
		return c.vote(ctx, call.ID, d)
	}
	d.SeenEdits = &call.Edits
	if d.Approved && d.EditedArguments == nil && call.Edits > 0 && call.MayDecide && !call.Voted {
		if err := c.confirmEdit(ctx, call, newInput(in)); err != nil {
			return err
		}
	}
	return c.vote(ctx, call.ID, d)
}

func (c *Console) confirmEdit(ctx context.Context, call *access.Request, in *input) error {
	if in.terminal == nil || c.JSON {
		c.Logger.Warn("this approves another reviewer's edit, not the agent's arguments; --edits guards against that",
			"arguments", visible.Cut(visible.JSON(call.EditedArguments), 4*argumentsColumn))
		return nil
	}
	var f fields
	f.edit(call)
	if err := c.print(f.String() + "Approve the edited arguments? [y/N] "); err != nil {
		return err
	}
	answer, _, _ := in.line(ctx, call.ExpiresAt.Sub(call.ReadAt)) // No answer is a no.
	if answer = strings.ToLower(answer); answer != "y" && answer != "yes" {
		return errors.New("not approved; the request is still pending")
	}
	return nil
}

// vote casts a vote on the request with that whole id, and says what came of it.
func (c *Console) vote(ctx context.Context, id string, d approval.Decision) error {
	call, err := c.Source.Review(ctx, id, d)
	switch {
	case errors.As(err, new(*schema.ArgumentsError)):
		err = fmt.Errorf("the edit does not fit the tool's schema, so the request is still pending: %w", err)
	case errors.Is(err, store.ErrBadGrant):
		err = fmt.Errorf("%w; the request is still pending", err)
	}
	if err != nil {
		return printable{err}
	}
	if err := c.report(call); err != nil || c.JSON || d.Allow == nil {
		return err
	}
	return c.announceGrant(ctx, lastEvent(call, approval.Voted).MadeGrant)
}

// Revoke withdraws the request that prefix names, clears its unknown outcome, or ends a grant.
func (c *Console) Revoke(ctx context.Context, prefix string) error {
	if isGrantID(prefix) {
		return c.revokeGrant(ctx, prefix)
	}
	call, err := c.find(ctx, prefix)
	if err != nil {
		return err
	}
	call, err = c.Source.Revoke(ctx, call.ID)
	if err != nil {
		return printable{err}
	}
	return c.report(call)
}

func (c *Console) report(call *access.Request) error {
	if c.JSON {
		return c.printJSON(call, visible.IndentedJSON)
	}
	return c.print(visible.Text(describeDecision(call)) + "\n")
}

// describeDecision says what a step did, and what happens next.
func describeDecision(call *access.Request) string {
	what := fmt.Sprintf("%s (%s)", call.ID, call.Tool)
	switch call.State {
	case store.Denied:
		return "Denied " + what + "."
	case store.Revoked:
		return "Revoked " + what + ". The next identical call asks afresh."
	}
	if call.EditedArguments != nil {
		what += " with edited arguments"
	}
	if call.State == store.Pending {
		return "Your approval of " + what + " is recorded. It still needs " + approval.Outstanding(call.Requirements) +
			"."
	}
	recheck := ""
	if call.Preview != nil && call.Preview.Recheck {
		recheck = ", unless its preview has changed"
	}
	if call.Waiting {
		return "Approved " + what + ". The agent is waiting, so it runs now" + recheck + "."
	}
	return fmt.Sprintf("Approved %s. It runs if the agent makes the same call within %s%s.",
		what, formatDuration(call.ExpiresAt.Sub(call.ReadAt)), recheck)
}
