package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/app/manifest"
	"github.com/mcptools/mcp-tools/internal/app/review/visible"
	"github.com/mcptools/mcp-tools/store"
)

const conditionColumn = 80

// isGrantID tells the id of a grant, or its start, from that of a request.
func isGrantID(prefix string) bool { return strings.HasPrefix(prefix, "g") }

// ParseGrantTime reads how long a grant is to last.
func ParseGrantTime(text string) (time.Duration, error) {
	d, ok := manifest.ParseDuration(text)
	if !ok || d <= 0 {
		return 0, errors.New("give a length of time above zero, such as 30m, 8h or 1d")
	}
	return d, nil
}

// Grants prints grants, newest first.
func (c *Console) Grants(ctx context.Context, f store.GrantFilter) error {
	grants, err := c.Source.Grants(ctx, f)
	switch {
	case err != nil:
		return err
	case c.JSON:
		return c.printJSON(grants, visible.IndentedJSON)
	case len(grants) == 0 && f.All:
		return c.print("No grants.\n")
	case len(grants) == 0:
		return c.print("No live grants.\n")
	}
	table := tabwriter.NewWriter(c.Out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tSTATE\tTOOL\tCALLER\tBY\tUSED\tLEFT\tWHEN")
	for _, g := range grants {
		left := "-"
		if g.State == approval.GrantLive {
			left = formatDuration(time.Until(g.ExpiresAt))
		}
		row := []string{
			g.ID, string(g.State), g.Tool, g.Caller, g.GrantedBy, describeUses(g), left,
			visible.Cut(describeCondition(g), conditionColumn),
		}
		fmt.Fprintln(table, strings.Join(each(row, strings.TrimSpace), "\t"))
	}
	return table.Flush()
}

func describeUses(g approval.Grant) string {
	if g.Uses == 0 {
		return strconv.Itoa(g.Used)
	}
	return fmt.Sprintf("%d of %d", g.Used, g.Uses)
}

func describeCondition(g approval.Grant) string { return cmp.Or(g.When, "always") }

func (c *Console) showGrant(ctx context.Context, prefix string) error {
	g, err := c.Source.GetGrant(ctx, prefix)
	switch {
	case err != nil:
		return grantFailure(prefix, err)
	case c.JSON:
		return c.printJSON(g, visible.IndentedJSON)
	}
	var f fields
	now := time.Now()
	f.text("Grant", g.ID)
	f.text("Tool", g.Tool)
	f.text("Caller", g.Caller)
	f.text("Manifest", g.Name)
	f.text("Run", g.RunID)
	f.text("When", describeCondition(g))
	f.text("Used", describeUses(g))
	f.text("Granted", formatRelative(g.CreatedAt, now)+by(g.GrantedBy))
	f.text("Request", g.RequestID)
	f.text("Expires", formatRelative(g.ExpiresAt, now))
	f.text("State", string(g.State)+by(g.RevokedBy))
	f.text("Reason", g.Reason)
	return c.print(f.String())
}

func (c *Console) revokeGrant(ctx context.Context, prefix string) error {
	g, err := c.Source.RevokeGrant(ctx, prefix)
	switch {
	case err != nil:
		return grantFailure(prefix, err)
	case c.JSON:
		return c.printJSON(g, visible.IndentedJSON)
	}
	said := fmt.Sprintf("Grant %s (%s) is revoked%s. The calls that it covered ask again.", g.ID, g.Tool,
		by(g.RevokedBy))
	if g.State != approval.GrantRevoked {
		said = fmt.Sprintf("Grant %s (%s) had already ended: it is %s.", g.ID, g.Tool, g.State)
	}
	return c.print(visible.Text(said) + "\n")
}

func grantFailure(prefix string, err error) error {
	switch {
	case errors.Is(err, store.ErrNoSuchGrant):
		return fmt.Errorf("%w: %q; `mcp-tools approvals grants` shows the live ones", err, prefix)
	case errors.Is(err, store.ErrAmbiguous):
		return fmt.Errorf("more than one grant starts with %q; give more of the id", prefix)
	}
	return printable{err}
}

// announceGrant says what a grant that was just made covers, as the store has it.
func (c *Console) announceGrant(ctx context.Context, id string) error {
	said := "Made grant " + id + "."
	// The grant stands even if it cannot be read back.
	if g, err := c.Source.GetGrant(ctx, id); err == nil {
		said = describeCover(g)
	}
	return c.print(visible.Text(said) + "\n" + visible.Text("`mcp-tools approvals revoke "+id+"` ends it.") + "\n")
}

func describeCover(g approval.Grant) string {
	count := "any number of calls"
	switch {
	case g.Uses == 1:
		count = "1 more call"
	case g.Uses > 1:
		count = fmt.Sprintf("%d more calls", g.Uses)
	}
	whose := by(g.Caller)
	if g.RunID != "" {
		whose += " in run " + g.RunID
	}
	return fmt.Sprintf("Grant %s covers %s of %s%s, for %s, when: %s", g.ID, count, g.Tool, whose,
		formatWindow(g.ExpiresAt.Sub(g.CreatedAt)), visible.Cut(describeCondition(g), 4*conditionColumn))
}

// CompleteGrants returns, as "id<tab>description", the live grants that start with prefix.
func (c *Console) CompleteGrants(ctx context.Context, prefix string) []string {
	grants, _ := c.Source.Grants(ctx, store.GrantFilter{}) // A shell has nowhere to show an error.
	var choices []string
	for _, g := range grants {
		if strings.HasPrefix(g.ID, prefix) {
			about := visible.Text("grant " + g.Tool + " " + g.When)
			choices = append(choices, g.ID+"\t"+visible.Cut(about, argumentsColumn))
		}
	}
	return choices
}
