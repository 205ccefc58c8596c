package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcptools/mcp-tools/internal/app/review/console"
	"github.com/mcptools/mcp-tools/internal/app/review/logtext"
	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/internal/glob"
	"github.com/mcptools/mcp-tools/store"
)

// followBacklog is how many entries --follow starts with, unless told.
const followBacklog = 20

// logFlags say which entries to print, and how.
type logFlags struct {
	store.LogFilter
	since, until, format string
	asJSON, follow       bool
}

func (a *app) logCommand() *cobra.Command {
	var given logFlags
	cmd := &cobra.Command{
		Use:   "log",
		Short: "Read and verify the call log",
		Long: `Read the call log, oldest first: how each call ended, and each decision. The
manifest's log key says whether arguments and results are kept. It needs only
the store, or --server.`,
		Example: `  mcp-tools log -n 20
  mcp-tools log --caller billing-bot --since yesterday --until today --format csv
  mcp-tools log --tool 'send_*' --outcome failed --since 7d
  mcp-tools log --call-id 5c0e7b1d   why did this call fail?
  mcp-tools log --follow --json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			filter, err := given.filter(cmd)
			if err != nil {
				return usageError(err)
			}
			format, err := given.chosenFormat(cmd)
			if err != nil {
				return usageError(err)
			}
			if filter.Outcome != "" && !slices.Contains(calls.Outcomes, filter.Outcome) {
				a.logger.Warn("this release writes no such outcome", "known", strings.Join(calls.Outcomes, ", "))
			}
			return a.withConsole(cmd, func(ctx context.Context, c *console.Console) error {
				return c.Log(ctx, filter, format, given.follow)
			})
		},
	}
	serverFlag(cmd)
	given.addTo(cmd)
	cmd.AddCommand(a.checkpointCommand(), a.verifyCommand())
	return cmd
}

func (l *logFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&l.Name, "name", "", "only the calls of the manifest with this name")
	flags.StringVar(&l.Tool, "tool", "", "only calls of this tool, or of those that fit a glob such as 'send_*'")
	flags.StringVar(&l.Caller, "caller", "", "only this caller's calls; --search finds a worker's label")
	flags.StringVar(&l.RunID, "run-id", "", "only this run's calls; the start of the id will do")
	flags.StringVar(&l.CallID, "call-id", "", "only this call; the start of the id will do")
	flags.StringVar(&l.Outcome, "outcome", "", "only this outcome, such as ok or approved, or failed for any failure")
	flags.StringVar(&l.Search, "search", "", "only entries that have this `text` in any field, in any case")
	flags.StringVar(&l.since, "since", "", "only from this `time`: 90m, 7d, yesterday, today, 2026-01-31 or RFC 3339")
	flags.StringVar(&l.until, "until", "", "only before this `time`")
	flags.IntVarP(&l.Limit, "limit", "n", 0,
		fmt.Sprintf("only this many of the newest (default all; %d with --follow)", followBacklog))
	flags.BoolVar(&l.follow, "follow", false, "go on printing entries as they are written")
	flags.StringVar(&l.format, "format", "table", "table, csv, or json: one object a line")
	flags.BoolVar(&l.asJSON, "json", false, "the same as --format json")
	choices(cmd, "format", "table", "csv", "json")
	choices(cmd, "outcome", calls.Outcomes...)
}

func (l *logFlags) filter(cmd *cobra.Command) (f store.LogFilter, err error) {
	f = l.LogFilter
	if f.Limit < 0 {
		return f, errNegativeLimit
	}
	if _, err := glob.Regexp(f.Tool); err != nil {
		return f, fmt.Errorf("--tool %q: give %w", f.Tool, err)
	}
	if f.Since, err = timeFlag("since", l.since); err != nil {
		return f, err
	}
	if f.Until, err = timeFlag("until", l.until); err != nil {
		return f, err
	}
	if l.until != "" && !f.Since.Before(f.Until) {
		return f, errors.New("--until must be later than --since; a day counts from its start, " +
			"so all of yesterday is --since yesterday --until today")
	}
	if l.follow && l.since == "" && !cmd.Flags().Changed("limit") {
		f.Limit = followBacklog
	}
	return f, nil
}

func timeFlag(name, text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	t, err := console.ParseTime(text, time.Now())
	if err != nil {
		return t, fmt.Errorf("--%s %q: %w", name, text, err)
	}
	return t, nil
}

func (l *logFlags) chosenFormat(cmd *cobra.Command) (logtext.Format, error) {
	format, known := logtext.Formats[l.format]
	switch {
	case !known:
		return format, fmt.Errorf("--format %q: give table, csv or json", l.format)
	case l.asJSON && cmd.Flags().Changed("format") && l.format != "json":
		return format, fmt.Errorf("give --json or --format %s, not both", l.format)
	case l.asJSON:
		return logtext.Formats["json"], nil
	}
	return format, nil
}
