package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/mcptools/mcp-tools/internal/app/review/access"
	"github.com/mcptools/mcp-tools/internal/app/review/console"
	"github.com/mcptools/mcp-tools/store"
)

func (a *app) approvalsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "approvals",
		Short: "See and decide the calls that wait for a person",
		Long: `See and decide the calls that wait for a person. An ID is any unique prefix of one.

These commands need no manifest. They use the store itself, where nothing proves who
you are, or with --server a server's API, as the reviewer whose token is in
MCP_TOOLS_TOKEN. A rule that names reviewers or has a quorum needs --server.`,
		Example: `  mcp-tools approvals list
  mcp-tools approvals approve 3f9a
  mcp-tools approvals watch --server https://tools.example.com`,
		// Cobra checks the arguments only of a command that runs.
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	serverFlag(cmd)
	cmd.AddCommand(
		a.listCommand(), a.showCommand(),
		a.approveCommand(), a.denyCommand(), a.revokeCommand(), a.grantsCommand(),
		a.watchCommand(), a.webCommand(),
	)
	return cmd
}

func (a *app) listCommand() *cobra.Command {
	var filter store.Filter
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List open requests, newest first",
		Long: `List open requests, and unknown outcomes that nobody has cleared, newest first.
NEEDS says who has yet to approve. In NOTES, "waiting" means that the agent is
waiting at this moment, "repeat" that an identical call already ran, "twin" that
another invocation asked for the same call at the same time, "voted" that you have
approved, and "granted" that a grant did. Long arguments are cut: show prints them all.`,
		Example: `  mcp-tools approvals list
  mcp-tools approvals list --all --limit 20
  mcp-tools approvals list --json | jq -r '.[].id'`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if filter.Limit < 0 {
				return errNegativeLimit
			}
			return a.withConsole(cmd, func(ctx context.Context, c *console.Console) error {
				return c.List(ctx, filter)
			})
		},
	}
	cmd.Flags().BoolVarP(&filter.All, "all", "a", false, "include finished requests")
	cmd.Flags().IntVarP(&filter.Limit, "limit", "n", 0, "only this many of the newest")
	cmd.Flags().Bool("json", false, "print a JSON array")
	nameFlag(cmd, &filter.Name)
	return cmd
}

var errNegativeLimit = usageError(errors.New("--limit cannot be negative"))

func (a *app) showCommand() *cobra.Command {
	return a.requestCommand(&cobra.Command{
		Use:     "show ID",
		Short:   "Show a request in full, and what became of it; or a grant",
		Example: "  mcp-tools approvals show 3f9a",
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withConsole(cmd, func(ctx context.Context, c *console.Console) error {
				return c.Show(ctx, args[0])
			})
		},
	}, idsOf(func(*access.Request) bool { return true }), idsOfGrants)
}

func (a *app) watchCommand() *cobra.Command {
	var name string
	cmd := &cobra.Command{
		Use:   "watch",
		Short: "Be asked about each request as it arrives",
		Long: `Be asked about each request that you may decide, oldest first, and then each new one.
Answer with a letter and Enter. An edit opens in $VISUAL or $EDITOR, and takes
effect only when you then approve it. "g" offers to approve later calls like this
one too: in this folder, up to this amount, or with these same values.`,
		Example: `  mcp-tools approvals watch
  EDITOR='code --wait' mcp-tools approvals watch --name billing`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withConsole(cmd, func(ctx context.Context, c *console.Console) error {
				return c.Watch(ctx, cmd.InOrStdin(), name)
			})
		},
	}
	nameFlag(cmd, &name)
	return cmd
}

func nameFlag(cmd *cobra.Command, name *string) {
	cmd.Flags().StringVar(name, "name", "", "only the requests of the manifest with this name")
}

// A completer returns ids for the shell to offer.
type completer func(ctx context.Context, c *console.Console, prefix string) []string

// idsOf offers the requests that suit.
func idsOf(suit func(*access.Request) bool) completer {
	return func(ctx context.Context, c *console.Console, prefix string) []string {
		return c.Complete(ctx, prefix, suit)
	}
}

// requestCommand finishes a command that takes one id and prints what it names.
func (a *app) requestCommand(cmd *cobra.Command, completers ...completer) *cobra.Command {
	cmd.Args = cobra.ExactArgs(1)
	cmd.Flags().Bool("json", false, "print JSON")
	cmd.ValidArgsFunction = func(_ *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		var ids []string
		if len(args) == 0 {
			_ = a.withConsole(cmd, func(ctx context.Context, c *console.Console) error {
				for _, complete := range completers {
					ids = append(ids, complete(ctx, c, prefix)...)
				}
				return nil
			})
		}
		return ids, cobra.ShellCompDirectiveNoFileComp
	}
	return cmd
}
