package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/cmd/mcp-tools/internal/argtext"
	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/internal/app/catalog"
	"github.com/mcptools/mcp-tools/internal/app/review/access"
	"github.com/mcptools/mcp-tools/internal/app/serve"
	"github.com/mcptools/mcp-tools/store"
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
			a.withoutTokens = true
			return a.withTools(cmd.Context(), func(set *catalog.Set) error {
				if err := a.notifyReviewers(set, publicURL); err != nil {
					return err
				}
				return a.withExecutor(set, func(exec *executor.Executor) error {
					if _, err := selectTools(a.onTarget(set), args[:1]); err != nil {
						exec.Serve(cmd.Context(), req) // For the log.
						return err
					}
					return callToEnd(cmd, exec, req, set.Options.Store)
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

func callToEnd(cmd *cobra.Command, exec *executor.Executor, req executor.Request, st *store.Store) error {
	ctx, stdout, stderr := cmd.Context(), cmd.OutOrStdout(), cmd.ErrOrStderr()
	// An early first answer tells the user what the wait is for.
	soon, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	req.StopWaiting = soon.Done()
	reply := exec.Serve(ctx, req)
	for reply.Err != nil && reply.Err.Kind.CallAgain() {
		if reply.Err.Resume != req.Resume {
			req.Resume, req.StopWaiting = reply.Err.Resume, nil
			if request, err := st.Get(ctx, req.Resume); err == nil && reply.Err.Kind == executor.ApprovalPending {
				explainWait(stderr, request)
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

func explainWait(stderr io.Writer, request *store.Call) {
	fmt.Fprintf(stderr, "Waiting for approval of request %s.\n", request.ID)
	switch {
	case slices.ContainsFunc(request.Requirements, approval.Requirement.NeedsPeople):
		const how = "It needs %s. To vote, with your token in %s: mcp-tools approvals approve %s --server URL\n"
		fmt.Fprintf(stderr, how, approval.Outstanding(request.Requirements), access.TokenVariable, request.ID)
	case request.Inbox:
		fmt.Fprintf(stderr, "To give it, on the same store: mcp-tools approvals approve %s\n", request.ID)
	}
}
