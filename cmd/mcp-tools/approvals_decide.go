package main

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/app/review/access"
	"github.com/mcptools/mcp-tools/internal/app/review/console"
)

func (a *app) approveCommand() *cobra.Command {
	decision := approval.Decision{Approved: true}
	var (
		edit  string
		edits uint16
		grant grantFlags
	)
	cmd := &cobra.Command{
		Use:   "approve ID",
		Short: "Let a call run once",
		Long: `Let a call run once. It starts at once if its agent is waiting; otherwise the
approval is held for the agent's next identical call, until it expires.
A request that needs more people stays pending, and an edit voids their earlier votes.

With --allow, also approve this agent's later calls of this tool that meet a
condition. The condition must hold for this call too.`,
		Example: `  mcp-tools approvals approve 3f9a
  mcp-tools approvals approve 3f9a --args '{"customer": "acme", "amount": 90}' --reason 'Agreed discount.'
  mcp-tools approvals approve 3f9a --allow 'args.path.under("src")' --for 30m --uses 50`,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if cmd.Flags().Changed("args") {
				if decision.EditedArguments, err = readEdit(edit, cmd.InOrStdin()); err != nil {
					return usageError(fmt.Errorf("--args: %w", err))
				}
			}
			if cmd.Flags().Changed("edits") {
				decision.SeenEdits = new(int(edits))
			}
			if decision.Allow, err = grant.allowance(cmd); err != nil {
				return usageError(err)
			}
			return a.decide(cmd, args[0], decision)
		},
	}
	cmd.Flags().StringVar(&edit, "args", "",
		"replace the arguments, whole, with this `JSON` object; - reads it from stdin")
	cmd.Flags().StringVar(&decision.Reason, "reason", "", "why, for the log and, after an edit, the model")
	cmd.Flags().Uint16Var(&edits, "edits", 0, "approve only if reviewers have edited the request exactly `N` times")
	grant.addTo(cmd)
	return a.requestCommand(cmd, idsOf(mayDecide))
}

func mayDecide(r *access.Request) bool { return r.MayDecide }

func readEdit(flag string, stdin io.Reader) (edit []byte, err error) {
	if edit = []byte(flag); flag == "-" {
		if edit, err = io.ReadAll(stdin); err != nil {
			return nil, err
		}
	}
	return edit, console.CheckEdit(edit)
}

func (a *app) denyCommand() *cobra.Command {
	var decision approval.Decision
	cmd := &cobra.Command{
		Use:     "deny ID",
		Short:   "Refuse a call",
		Example: "  mcp-tools approvals deny 3f9a --reason 'Acme was invoiced last week.'",
		RunE:    func(cmd *cobra.Command, args []string) error { return a.decide(cmd, args[0], decision) },
	}
	cmd.Flags().StringVar(&decision.Reason, "reason", "", "why, for the model and the log")
	return a.requestCommand(cmd, idsOf(mayDecide))
}

func (a *app) decide(cmd *cobra.Command, id string, d approval.Decision) error {
	return a.withConsole(cmd, func(ctx context.Context, c *console.Console) error {
		return c.Decide(ctx, id, d, cmd.InOrStdin())
	})
}

func (a *app) revokeCommand() *cobra.Command {
	return a.requestCommand(&cobra.Command{
		Use:   "revoke ID",
		Short: "Withdraw a request, an unspent approval or a grant, or clear an unknown outcome",
		Long: `Withdraw a request or an unspent approval, of any port, or clear an unknown
outcome once you have checked the effect. The next identical call asks afresh.
Given the id of a grant, end the grant.`,
		Example: "  mcp-tools approvals revoke 3f9a",
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withConsole(cmd, func(ctx context.Context, c *console.Console) error {
				return c.Revoke(ctx, args[0])
			})
		},
	}, idsOf(func(r *access.Request) bool { return r.MayRevoke }), idsOfGrants)
}
