package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/app/review/console"
	"github.com/mcptools/mcp-tools/store"
)

func (a *app) grantsCommand() *cobra.Command {
	var filter store.GrantFilter
	cmd := &cobra.Command{
		Use:   "grants",
		Short: "List the standing approvals, newest first",
		Long: `List the live grants, newest first. approve --allow and watch make one, show
prints one in full, and revoke ends one.`,
		Example: `  mcp-tools approvals grants
  mcp-tools approvals grants --all --json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withConsole(cmd, func(ctx context.Context, c *console.Console) error {
				return c.Grants(ctx, filter)
			})
		},
	}
	cmd.Flags().BoolVarP(&filter.All, "all", "a", false, "include those that have ended")
	cmd.Flags().Bool("json", false, "print a JSON array")
	cmd.Flags().StringVar(&filter.Name, "name", "", "only the grants of the manifest with this name")
	return cmd
}

func idsOfGrants(ctx context.Context, c *console.Console, prefix string) []string {
	return c.CompleteGrants(ctx, prefix)
}

// grantFlags ask for a grant along with an approval.
type grantFlags struct {
	when, lasts string
	uses        int
}

func (g *grantFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringVar(&g.when, "allow", "", "also approve later calls for which this `CEL` condition holds")
	cmd.Flags().StringVar(&g.lasts, "for", "",
		"with --allow: for this `time` (default 1h, and at most the manifest's approval.expires)")
	cmd.Flags().IntVar(&g.uses, "uses", 0, "with --allow: for this many more calls (default any number)")
}

// allowance returns nil if no grant is asked for. It refuses an empty or zero value, as from an unset
// variable, which the store would read as no bound at all.
func (g *grantFlags) allowance(cmd *cobra.Command) (allow *approval.Allowance, err error) {
	given := cmd.Flags().Changed
	switch {
	case !given("allow") && !given("for") && !given("uses"):
		return nil, nil
	case strings.TrimSpace(g.when) == "":
		return nil, errors.New(`a grant needs a condition, such as --allow 'args.amount <= 50'; ` +
			`--allow true covers every call of the tool`)
	case given("uses") && g.uses < 1:
		return nil, errors.New("--uses is at least 1; leave it out for any number")
	}
	allow = &approval.Allowance{When: g.when, Uses: g.uses}
	if given("for") {
		allow.For, err = console.ParseGrantTime(g.lasts)
	}
	if err != nil {
		return nil, fmt.Errorf("--for %q: %w", g.lasts, err)
	}
	return allow, nil
}
