package console

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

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
func (c *Console) Decide(ctx context.Context, prefix string, d approval.Decision) error {
	return c.step(ctx, prefix, func(id string) (*access.Request, error) { return c.Source.Review(ctx, id, d) })
}

// Revoke withdraws the request that prefix names, or clears its unknown outcome.
func (c *Console) Revoke(ctx context.Context, prefix string) error {
	return c.step(ctx, prefix, func(id string) (*access.Request, error) { return c.Source.Revoke(ctx, id) })
}

func (c *Console) step(ctx context.Context, prefix string, take func(id string) (*access.Request, error)) error {
	call, err := c.find(ctx, prefix)
	if err != nil {
		return err
	}
	call, err = take(call.ID)
	if _, ok := errors.AsType[*schema.ArgumentsError](err); ok {
		err = fmt.Errorf("the edit does not fit the tool's schema, so the request is still pending: %w", err)
	}
	switch {
	case err != nil:
		return printable{err}
	case c.JSON:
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
	if call.Edited() {
		what += " with edited arguments"
	}
	if call.Waiting {
		return "Approved " + what + ". The agent is waiting, so it runs now."
	}
	return fmt.Sprintf("Approved %s. It runs if the agent makes the same call within %s.",
		what, formatDuration(call.ExpiresAt.Sub(call.ReadAt)))
}
