package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/internal/app/backend/parent"
	"github.com/mcptools/mcp-tools/internal/app/serve/logging"
)

// version is set by the build.
var version string

// app holds the shared flags, and what is made from them.
type app struct {
	file, target, store string
	demo                bool
	caller, runID       string
	logLevel, logFormat string

	logger  *slog.Logger
	secrets logging.Secrets
	// withoutTokens says that the command lets nobody in by a token, and so needs none of auth's.
	withoutTokens bool
	// parent is set if the program that started the server gives it tools or a port.
	parent *parent.Program
	// started says that the command line was accepted.
	started bool
	// forceStop ends when the user will not wait for a clean shutdown.
	forceStop context.Context
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "mcp-tools",
		Short: "Tools that an agent can be trusted with",
		Long: `mcp-tools serves the tools of a manifest to CAMEL agents and other MCP clients.
Every call is validated, guarded and limited and, where the tool says so, waits
for approval and then runs at most once.`,
		Example: `  mcp-tools serve --demo --http 127.0.0.1:8080   try it, with nothing to set up
  mcp-tools init && mcp-tools check              start a manifest of your own
  mcp-tools config > mcp.json                    hand it to CAMEL's MCPToolkit`,
		Version:           buildVersion(),
		SilenceUsage:      true,
		SilenceErrors:     true,
		PersistentPreRunE: a.start,
	}
	flags := root.PersistentFlags()
	flags.StringVarP(&a.file, "file", "f", "tools.yaml", "the manifest")
	flags.BoolVar(&a.demo, "demo", false, "use the built-in billing manifest")
	flags.StringVar(&a.target, "target", executor.DefaultTarget, "offer the tools of this target")
	flags.StringVar(&a.store, "store", "",
		"a SQLite path or a postgres:// URL (default $"+storeVariable+", or ~/.mcp-tools/state.db)")
	flags.StringVar(&a.caller, "caller", "", `the agent's name, on stdio and for call (default "local")`)
	flags.StringVar(&a.runID, "run-id", "", "the run's id, on stdio and for call (default: the process is a run)")
	flags.StringVar(&a.logLevel, "log-level", "info", "debug, info, warn or error")
	flags.StringVar(&a.logFormat, "log-format", "auto", "text, json, or auto: text on a terminal")
	root.MarkFlagsMutuallyExclusive("file", "demo")
	_ = root.MarkPersistentFlagFilename("file", "yaml", "yml", "json")
	choices(root, "log-level", "debug", "info", "warn", "error")
	choices(root, "log-format", "auto", "text", "json")

	root.AddCommand(
		a.serveCommand(),
		a.callCommand(),
		a.approvalsCommand(),
		a.logCommand(),
		a.checkCommand(),
		a.exportCommand(),
		a.initCommand(),
		a.configCommand(),
	)
	return root
}

func (a *app) start(cmd *cobra.Command, _ []string) (err error) {
	// Cobra would check these only after this hook.
	if err := cmd.ValidateFlagGroups(); err != nil {
		return err
	}
	if a.logger, err = logging.New(os.Stderr, a.logLevel, a.logFormat, &a.secrets); err != nil {
		return err
	}
	slog.SetDefault(a.logger)
	a.started = true
	return nil
}

// onlyFlags refuses an argument, and says what was probably meant by it.
func onlyFlags(_ *cobra.Command, args []string) error {
	switch {
	case len(args) == 0:
		return nil
	case args[0] == "true" || args[0] == "false":
		return fmt.Errorf("join %s to its flag with =, as in --strict=%[1]s", args[0])
	}
	return fmt.Errorf("unexpected argument %q; to name a manifest, write -f %[1]s", args[0])
}

// choices lets the shell complete a flag's value.
func choices(cmd *cobra.Command, flag string, values ...string) {
	// It fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); version == "" && ok {
		return info.Main.Version
	}
	return version
}
