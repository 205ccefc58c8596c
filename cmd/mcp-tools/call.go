package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcptools/mcp-tools/cmd/mcp-tools/internal/argtext"
	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/internal/app/catalog"
	"github.com/mcptools/mcp-tools/internal/app/serve"
)

func (a *app) callCommand() *cobra.Command {
	var publicURL string
	cmd := &cobra.Command{
		Use:   "call NAME [JSON|-]",
		Short: "Make one call, as an agent would",
		Long: `Make one call through the executor, and print the text that a model would get.
It waits for approval, and for a slow tool. Any error exits with 1.`,
		Example: `  mcp-tools call --demo get_shipping_rate '{"destination": "NO", "weight_kg": 2}'
  mcp-tools call --demo send_invoice - < arguments.json`,
		Args:              callArgs,
		ValidArgsFunction: a.completeFirstTool,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := serve.CheckPublicURL(publicURL); err != nil {
				return usageError(err)
			}
			arguments, err := argtext.Read(append(args, "{}")[1], cmd.InOrStdin())
			if err != nil {
				return usageError(err)
			}
			if hint := argtext.Hint(arguments); hint != "" {
				fmt.Fprintln(cmd.ErrOrStderr(), hint)
			}
			req := executor.Request{
				Tool: args[0], Arguments: arguments, Caller: a.caller, RunID: a.runID,
				Session: "call-" + strings.ToLower(rand.Text()[:16]), Invocation: rand.Text(),
			}
			return a.withTools(cmd.Context(), func(set *catalog.Set) error {
				if _, err := selectTools(a.onTarget(set), args[:1]); err != nil {
					return err
				}
				if err := a.notifyReviewers(set, publicURL); err != nil {
					return err
				}
				return a.withExecutor(set, func(exec *executor.Executor) error {
					return callToEnd(cmd, exec, req, set.Manifest.Approval.Inbox)
				})
			})
		},
	}
	cmd.Flags().StringVar(&publicURL, "public-url", "", "the `URL` before /approvals in a notification's link")
	return cmd
}

func (a *app) completeFirstTool(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return a.completeTools(cmd, args, typed)
}

func callArgs(_ *cobra.Command, args []string) error {
	switch {
	case len(args) == 0:
		return errors.New("name a tool; `mcp-tools check` lists them")
	case len(args) > 2:
		return errors.New(`the arguments are one JSON object in one pair of quotes, ` +
			`as in '{"name": "value"}', or - to read stdin`)
	}
	return nil
}

func callToEnd(cmd *cobra.Command, exec *executor.Executor, req executor.Request, inbox bool) error {
	ctx, stdout, stderr := cmd.Context(), cmd.OutOrStdout(), cmd.ErrOrStderr()
	// An early first answer tells the user what the wait is for.
	soon, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	req.StopWaiting = soon.Done()
	reply := exec.Serve(ctx, req)
	for reply.Err != nil && reply.Err.Kind.CallAgain() {
		if req.Resume == "" && reply.Err.Resume != "" {
			req.Resume, req.StopWaiting = reply.Err.Resume, nil
			if reply.Err.Kind == executor.ApprovalPending {
				explainWait(stderr, req.Resume, inbox)
			}
		}
		reply = exec.Serve(ctx, req)
	}
	text := reply.Result.String()
	if reply.Err != nil {
		text = string(reply.Err.JSON())
	}
	_, err := fmt.Fprintln(stdout, strings.TrimSuffix(text, "\n"))
	if reply.Written != nil {
		reply.Written(err == nil)
	}
	if err == nil && reply.Err != nil {
		return errReported
	}
	return err
}

func explainWait(stderr io.Writer, request string, inbox bool) {
	fmt.Fprintf(stderr, "Waiting for approval of request %s.\n", request)
	if inbox {
		fmt.Fprintf(stderr, "To give it, on the same store: mcp-tools approvals approve %s\n", request)
	}
}
