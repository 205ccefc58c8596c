package main

import (
	"errors"
	"fmt"
	"net"

	"github.com/spf13/cobra"

	"github.com/mcptools/mcp-tools/internal/app/review/access"
	"github.com/mcptools/mcp-tools/internal/app/review/web"
	"github.com/mcptools/mcp-tools/server"
)

func (a *app) webCommand() *cobra.Command {
	var addr, name string
	cmd := &cobra.Command{
		Use:   "web",
		Short: "Serve the review page by itself",
		Long: `Serve the review page and its API by themselves, for servers that run on stdio.
It prints a link with a fresh token. Whoever has the link decides in your name, and so
meets no rule that has "reviewers" or "quorum".`,
		Example: `  mcp-tools approvals web
  mcp-tools approvals web --http 127.0.0.1:0   on any free port`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			addr, err := web.CheckLoopback(addr)
			if err != nil {
				return usageError(fmt.Errorf("--http: %w", err))
			}
			if cmd.Flags().Changed("server") {
				return usageError(errors.New("--server: a server has the page itself; open /approvals there"))
			}
			return a.serveReviewAlone(cmd, addr, name)
		},
	}
	cmd.Flags().StringVar(&addr, "http", defaultWebAddr, "the loopback `address` to listen on")
	nameFlag(cmd, &name)
	return cmd
}

func (a *app) serveReviewAlone(cmd *cobra.Command, addr, name string) error {
	st, err := a.openStore(cmd.Context())
	if err != nil {
		return err
	}
	defer st.Close()
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --http", err)
	}
	token := web.NewToken()
	you := server.Identity{Name: access.UserName(), Roles: []server.Role{server.Reviewer}, Unverified: true}
	page := web.New(st, web.Options{
		Name: name, Authenticate: server.StaticTokens(map[string]server.Identity{token: you}), Logger: a.logger,
	})
	fmt.Fprintln(cmd.OutOrStdout(), "Review at", web.Link("http://"+listener.Addr().String(), token))
	return web.ServeAlone(cmd.Context(), listener, page, a.logger)
}
