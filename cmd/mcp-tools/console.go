package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcptools/mcp-tools/internal/app/review/access"
	"github.com/mcptools/mcp-tools/internal/app/review/console"
	"github.com/mcptools/mcp-tools/server"
)

// serverFlag lets a command, and those beneath it, use a server in place of the store.
func serverFlag(cmd *cobra.Command) {
	cmd.PersistentFlags().String("server", "",
		"use the server at this `URL`, with the token in $"+access.TokenVariable+", in place of the store")
}

// withConsole opens the store, or signs in to the server, for as long as use runs.
func (a *app) withConsole(cmd *cobra.Command, use func(context.Context, *console.Console) error) error {
	asJSON, _ := cmd.Flags().GetBool("json") // False for a command without the flag.
	c := &console.Console{Out: cmd.OutOrStdout(), JSON: asJSON, Logger: a.logger}
	if cmd.Flags().Changed("server") {
		remote, err := a.connect(cmd)
		if err != nil {
			return err
		}
		defer remote.Close()
		c.Source = remote
		return use(cmd.Context(), c)
	}
	if missing := a.requireStore(cmd); missing != nil && a.chosenStore() != "" {
		a.logger.Warn("making an empty store", "because", missing)
	}
	st, err := a.openStore(cmd.Context())
	if err != nil {
		return err
	}
	defer st.Close()
	c.Source = access.Direct{Store: st, Reviewer: access.UserName()}
	return use(cmd.Context(), c)
}

func (a *app) connect(cmd *cobra.Command) (*access.Remote, error) {
	if a.store != "" {
		return nil, usageError(errors.New("give --server or --store, not both"))
	}
	address, err := access.ParseAddress(cmd.Flag("server").Value.String())
	if err != nil {
		return nil, usageError(fmt.Errorf("--server: %w", err))
	}
	token := strings.TrimSpace(os.Getenv(access.TokenVariable))
	if err := access.CheckToken(token); err != nil {
		return nil, usageError(fmt.Errorf("--server: %w", err))
	}
	if address.Scheme == "http" && !server.IsLoopback(address.Host) {
		a.logger.Warn("the token is sent unencrypted; use https:// unless you trust the network")
	}
	remote, err := access.Connect(cmd.Context(), address, token)
	if err != nil {
		return nil, err
	}
	if name, _ := cmd.Flags().GetString("name"); name != "" && name != remote.Manifest {
		remote.Close()
		return nil, usageError(fmt.Errorf("--name %q: the server chooses the manifest; leave the flag out", name))
	}
	return remote, nil
}
