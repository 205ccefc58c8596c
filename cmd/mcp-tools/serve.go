package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/internal/toolset"
	"github.com/mcptools/mcp-tools/server"
)

func (a *app) serveCommand() *cobra.Command {
	var addr string
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the tools over MCP",
		Long:  "Serve the tools over MCP: on stdio or, with --http, on streamable HTTP at /mcp.",
		Example: `  mcp-tools serve -f tools.yaml
  mcp-tools serve --demo --http 127.0.0.1:8080`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := cmd.Context()
			return a.withTools(ctx, func(set *toolset.Set) error {
				return a.withExecutor(set, func(exec *executor.Executor) error {
					srv := server.New(exec, server.Options{Version: buildVersion(), Verbatim: set.Manifest.Verbatim, Logger: a.logger})
					if addr == "" {
						return srv.ServeStdio(ctx, os.Stdin, os.Stdout, server.StdioOptions{Caller: a.caller, RunID: a.runID})
					}
					return serveHTTP(ctx, addr, set, exec, srv)
				})
			})
		},
	}
	cmd.Flags().StringVar(&addr, "http", "", "listen on this `address`, such as 127.0.0.1:8080")
	return cmd
}

func serveHTTP(ctx context.Context, addr string, set *toolset.Set, exec *executor.Executor, srv *server.Server) error {
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return err
	}
	if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		return errors.Join(usageError(errors.New("listen on a loopback address, such as 127.0.0.1:8080")), listener.Close())
	}
	var opts server.HTTPOptions
	if agents := set.Manifest.Auth.Agents; len(agents) > 0 {
		tokens := map[string]server.Identity{}
		for _, agent := range agents {
			tokens[agent.Token] = server.Identity{Name: agent.Name, Roles: []server.Role{server.Agent}, Tools: agent.Tools}
		}
		opts.Authenticate = server.StaticTokens(tokens)
	}
	mux := http.NewServeMux()
	mux.Handle("/mcp", srv.Handler(opts))
	web := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	fmt.Fprintf(os.Stderr, "MCP: http://%s/mcp\n", listener.Addr())
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		exec.Drain()
		return web.Shutdown(context.WithoutCancel(ctx))
	}
}
