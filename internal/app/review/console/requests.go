package console

import (
	"context"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/mcptools/mcp-tools/internal/app/review/access"
	"github.com/mcptools/mcp-tools/internal/app/review/visible"
	"github.com/mcptools/mcp-tools/store"
)

const argumentsColumn = 60

// List prints requests, newest first.
func (c *Console) List(ctx context.Context, f store.Filter) error {
	if c.JSON {
		calls, err := access.Collect(c.Source.Requests(ctx, f))
		if err != nil {
			return err
		}
		return c.printJSON(calls, visible.IndentedJSON)
	}
	table := tabwriter.NewWriter(c.Out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tSTATE\tTOOL\tCALLER\tAGE\tLEFT\tNOTES\tARGUMENTS")
	rows := 0
	for call, err := range c.Source.Requests(ctx, f) {
		if err != nil {
			return err
		}
		rows++
		left, arguments := "-", call.Arguments
		if canExpire(call) {
			left = formatDuration(call.ExpiresAt.Sub(call.ReadAt))
		}
		if call.Edited() {
			arguments = call.Decision.EditedArguments
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\n",
			call.ID, call.State, visible.Text(call.Tool), visible.Text(call.Caller),
			formatDuration(call.ReadAt.Sub(call.CreatedAt)),
			left, notes(call), visible.Cut(visible.JSON(arguments), argumentsColumn))
	}
	switch {
	case rows > 0:
		return table.Flush()
	case f.All:
		return c.print("No requests.\n")
	}
	return c.print("No open requests.\n")
}

func canExpire(call *access.Request) bool {
	return call.State == store.Pending || call.State == store.Approved || call.State == store.Unknown && call.MayRevoke
}

func notes(call *access.Request) string {
	var all []string
	if call.Waiting {
		all = append(all, "waiting")
	}
	if call.Previous != nil {
		all = append(all, "repeat")
	}
	if len(call.Twins) > 0 {
		all = append(all, "twin")
	}
	if call.Damaged {
		all = append(all, "damaged")
	}
	if call.Edited() {
		all = append(all, "edited")
	}
	if o := call.Outcome; o != nil && o.Kind != store.OK {
		all = append(all, o.Kind)
	}
	if all == nil {
		return "-"
	}
	return strings.Join(all, ",")
}

// Show prints one request in full.
func (c *Console) Show(ctx context.Context, prefix string) error {
	call, err := c.find(ctx, prefix)
	if err != nil {
		return err
	}
	if c.JSON {
		return c.printJSON(call, visible.IndentedJSON)
	}
	return c.print(describe(call))
}

func describe(call *access.Request) string {
	var f fields
	f.text("Request", call.ID)
	f.text("Tool", call.Tool)
	f.text("Caller", call.Caller)
	f.text("Manifest", call.Name)
	f.text("Run", call.RunID)
	f.text("Call", call.CallID)
	f.text("Asked", formatRelative(call.CreatedAt, call.ReadAt))
	if canExpire(call) {
		f.text("Expires", formatRelative(call.ExpiresAt, call.ReadAt))
	}
	f.text("State", describeState(call))
	f.json("Arguments", call.Arguments)
	if p := call.Previous; p != nil {
		f.text("WARNING", fmt.Sprintf("an identical call already ran at %s, with outcome %s: request %s",
			formatRelative(p.Time, call.ReadAt), p.Outcome, p.ID))
	}
	if len(call.Twins) > 0 {
		f.text("WARNING", "other invocations asked for the same call at the same time, "+
			"and each approval runs it once more: "+strings.Join(call.Twins, ", "))
	}
	if d := call.Decision; d != nil {
		verdict := store.Denied
		if d.Approved {
			verdict = store.Approved
		}
		f.text("Decision", string(verdict)+by(d.DecidedBy)+" at "+formatRelative(call.DecidedAt, call.ReadAt))
		f.text("Reason", d.Reason)
		f.json("Edited to", d.EditedArguments)
	}
	f.text("Started", formatRelative(call.StartedAt, call.ReadAt))
	if o := call.Outcome; o != nil {
		f.text("Outcome", o.Kind)
		f.text("Message", o.Message)
		f.text("Result", o.Result.Text)
		f.json("Result", o.Result.JSON)
	}
	return f.String()
}

// describeState returns a request's state, with what that means for its reviewer.
func describeState(call *access.Request) string {
	switch state := call.State; {
	case call.Damaged:
		return string(state) + "; its stored record is damaged, so it cannot run, and can only be revoked"
	case state == store.Pending && !call.Inbox:
		return "pending; its server's approval port decides it"
	case state.Open() && call.Waiting:
		return string(state) + "; the agent is waiting"
	case state == store.Pending:
		return "pending; the agent is not waiting, so an approval is held for its next identical call"
	case state == store.Approved:
		return "approved; it runs when the agent makes the same call again"
	case state == store.Unknown && call.MayRevoke:
		return "unknown; the tool started and its end was never recorded. " +
			"Check the effect, then revoke the request to allow the call again"
	case state == store.Revoked:
		return "revoked" + by(call.RevokedBy)
	}
	return string(call.State)
}

// Complete returns, as "id<tab>description", the requests that start with prefix
// and that keep accepts.
func (c *Console) Complete(ctx context.Context, prefix string, keep func(*access.Request) bool) []string {
	calls, _ := access.Collect(c.Source.Requests(ctx, store.Filter{})) // A shell has nowhere to show an error.
	var choices []string
	for _, call := range calls {
		if strings.HasPrefix(call.ID, prefix) && keep(call) {
			about := fmt.Sprintf("%s %s %s", call.State, visible.Text(call.Tool), visible.JSON(call.Arguments))
			choices = append(choices, call.ID+"\t"+visible.Cut(about, argumentsColumn))
		}
	}
	return choices
}
