package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcptools/mcp-tools/internal/app/catalog"
	"github.com/mcptools/mcp-tools/internal/app/manifest"
	"github.com/mcptools/mcp-tools/internal/plainjson"
)

// stdioServer is one entry of mcpServers.
type stdioServer struct {
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env,omitempty"`
}

func (a *app) configCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "config",
		Short: "Print the mcpServers JSON for CAMEL's MCPToolkit",
		Long: `Print the mcpServers JSON that starts this manifest over stdio, for CAMEL's
MCPToolkit and other clients. CAMEL passes its child almost no environment, so
the JSON carries the present values of the manifest's variables: keep it as
private as they are.`,
		Example: `  mcp-tools config > mcp.json     then: MCPToolkit(config_path="mcp.json")`,
		Args:    onlyFlags,
		RunE: func(cmd *cobra.Command, _ []string) error {
			entry, err := a.stdioServer(cmd)
			if err != nil {
				return err
			}
			data, err := plainjson.Marshal(map[string]any{"mcpServers": map[string]any{"mcp-tools": entry}})
			if err != nil {
				return err
			}
			return printJSON(cmd, data)
		},
	}
}

func (a *app) stdioServer(cmd *cobra.Command) (s stdioServer, err error) {
	if s.Command, err = os.Executable(); err != nil {
		return s, err
	}
	s.Args, s.Env = []string{"serve", "--demo"}, map[string]string{}
	if !a.demo {
		variables, err := manifest.Variables(a.file, catalog.Syntax())
		if err != nil {
			return s, err
		}
		for _, v := range variables {
			if value, set := os.LookupEnv(v.Name); set {
				s.Env[v.Name] = value
			} else if !v.Optional {
				s.Env[v.Name] = ""
				fmt.Fprintf(cmd.ErrOrStderr(), "warning: %s is not set; fill it in under env\n", v.Name)
			}
		}
		path, err := filepath.Abs(a.file)
		if err != nil {
			return s, err
		}
		s.Args = []string{"serve", "--file", path}
	}
	if store := a.chosenStore(); isURL(store) {
		s.Env[storeVariable] = store // A password is better kept out of the process list.
	} else if store != "" {
		if store, err = filepath.Abs(strings.TrimPrefix(store, "sqlite:")); err != nil {
			return s, err
		}
		s.Args = append(s.Args, "--store", store)
	}
	for _, name := range []string{"target", "caller", "run-id", "log-level", "log-format"} {
		if flag := cmd.Flag(name); flag.Changed {
			s.Args = append(s.Args, "--"+name, flag.Value.String())
		}
	}
	return s, nil
}
