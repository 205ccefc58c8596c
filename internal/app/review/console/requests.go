package console

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/mcptools/mcp-tools/approval"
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
	fmt.Fprintln(table, "ID\tSTATE\tTOOL\tCALLER\tAGE\tLEFT\tNEEDS\tNOTES\tARGUMENTS")
	rows := 0
	for call, err := range c.Source.Requests(ctx, f) {
		if err != nil {
			return err
		}
		rows++
		left, gist := "-", cmp.Or(visible.Text(call.Summary), visible.JSON(call.CurrentArguments()))
		if canExpire(call) {
			left = formatDuration(call.ExpiresAt.Sub(call.ReadAt))
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\n",
			call.ID, call.State, visible.Text(call.Tool), visible.Text(visible.Caller(call.Caller, call.Agent)),
			formatDuration(call.ReadAt.Sub(call.CreatedAt)),
			left, needs(call), notes(call), visible.Cut(gist, argumentsColumn))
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

// needs is "-" unless a request waits for particular people.
func needs(call *access.Request) string {
	if !call.AwaitsPeople() || !slices.ContainsFunc(call.Requirements, approval.Requirement.NeedsPeople) {
		return "-"
	}
	return visible.Text(approval.Outstanding(call.Requirements))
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
	if call.EditedArguments != nil {
		all = append(all, "edited")
	}
	if call.State == store.Pending && call.Voted {
		all = append(all, "voted")
	}
	if call.Decision != nil && call.Decision.Grant != "" {
		all = append(all, "granted")
	}
	if slices.ContainsFunc(call.Budgets, func(b approval.BudgetUse) bool { return b.Over }) {
		all = append(all, "over-budget")
	}
	if o := call.Outcome; o != nil && o.Kind != store.OK {
		all = append(all, o.Kind)
	}
	if all == nil {
		return "-"
	}
	return strings.Join(all, ",")
}

// Show prints one request, or one grant, in full.
func (c *Console) Show(ctx context.Context, prefix string) error {
	if isGrantID(prefix) {
		return c.showGrant(ctx, prefix)
	}
	call, err := c.find(ctx, prefix)
	if err != nil {
		return err
	}
	if c.JSON {
		return c.printJSON(call, visible.IndentedJSON)
	}
	return c.page(ctx, c.describe(call))
}

// Complete returns, as "id<tab>description", the requests that start with prefix
// and that keep accepts.
func (c *Console) Complete(ctx context.Context, prefix string, keep func(*access.Request) bool) []string {
	calls, _ := access.Collect(c.Source.Requests(ctx, store.Filter{})) // A shell has nowhere to show an error.
	var choices []string
	for _, call := range calls {
		if strings.HasPrefix(call.ID, prefix) && keep(call) {
			arguments := visible.JSON(call.CurrentArguments())
			about := fmt.Sprintf("%s %s %s", call.State, visible.Text(call.Tool), arguments)
			choices = append(choices, call.ID+"\t"+visible.Cut(about, argumentsColumn))
		}
	}
	return choices
}
