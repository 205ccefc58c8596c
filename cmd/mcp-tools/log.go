package main

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcptools/mcp-tools/internal/app/review/console"
	"github.com/mcptools/mcp-tools/store"
)

// followBacklog is how many entries --follow starts with, unless told.
const followBacklog = 20

func (a *app) logCommand() *cobra.Command {
	var (
		filter store.LogFilter
		since  string
		follow bool
	)
	cmd := &cobra.Command{
		Use:   "log",
		Short: "Read the call log",
		Long: `Read the call log, oldest first: how each call ended, and each decision.
Arguments are kept only for reviewed calls. It needs only the store, or --server.`,
		Example: `  mcp-tools log -n 20
  mcp-tools log --tool send_invoice --since 7d
  mcp-tools log --call-id 5c0e7b1d9a44f2c8e613   why did this call fail?
  mcp-tools log --follow --json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			switch {
			case filter.Limit < 0:
				return errNegativeLimit
			case since != "":
				if filter.Since, err = console.ParseSince(since, time.Now()); err != nil {
					return usageError(fmt.Errorf("--since %q: %w", since, err))
				}
			case follow && !cmd.Flags().Changed("limit"):
				filter.Limit = followBacklog
			}
			return a.withConsole(cmd, func(ctx context.Context, c *console.Console) error {
				return c.Log(ctx, filter, follow)
			})
		},
	}
	serverFlag(cmd)
	flags := cmd.Flags()
	flags.StringVar(&filter.Name, "name", "", "only the calls of the manifest with this name")
	flags.StringVar(&filter.Tool, "tool", "", "only calls of this tool")
	flags.StringVar(&filter.Caller, "caller", "", "only this agent's calls")
	flags.StringVar(&filter.RunID, "run-id", "", "only this run's calls")
	flags.StringVar(&filter.CallID, "call-id", "", "only this call")
	flags.StringVar(&filter.Outcome, "outcome", "",
		"only this outcome: ok, an error kind, approved, revoked, expired or cancelled")
	flags.StringVar(&since, "since", "", "only from this `time`: 90m, 7d, 2026-01-31 or RFC 3339")
	flags.IntVarP(&filter.Limit, "limit", "n", 0,
		fmt.Sprintf("only this many of the newest (default all; %d with --follow)", followBacklog))
	flags.BoolVar(&follow, "follow", false, "go on printing entries as they are written")
	flags.Bool("json", false, "print one JSON object a line")
	return cmd
}
