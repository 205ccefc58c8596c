package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/internal/app/catalog"
	"github.com/mcptools/mcp-tools/internal/app/reload"
	"github.com/mcptools/mcp-tools/internal/app/serve"
	"github.com/mcptools/mcp-tools/internal/app/serve/telemetry"
	"github.com/mcptools/mcp-tools/server"
)

const defaultMaxInFlight = 4096

func (a *app) serveCommand() *cobra.Command {
	var settings serve.Settings
	var maxInFlight int
	var watch bool
	var parentDescriptors []uint
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the tools over MCP",
		Long: `Serve the tools over MCP: on stdio or, with --http, on streamable HTTP at /mcp,
beside the review page at /approvals, /healthz, /readyz and /metrics.

SIGHUP reloads the manifest. One with a mistake is logged, and changes nothing.`,
		Example: `  mcp-tools serve -f tools.yaml --watch
  mcp-tools serve --demo --http 127.0.0.1:8080
  mcp-tools serve --http :8080 --public-url https://tools.example.com --store postgres://db/tools`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			err := errors.Join(checkServeFlags(cmd, settings, maxInFlight), serve.CheckPublicURL(settings.PublicURL))
			if err != nil {
				return usageError(err)
			}
			ctx, err := a.connectParent(cmd.Context(), parentDescriptors)
			if err != nil {
				return err
			}
			a.withoutTokens = settings.Addr == ""
			tracer, stopTracing := telemetry.StartTracing(ctx, buildVersion(), a.logger)
			defer stopTracing()
			return a.withReloader(ctx, watch, func(reloader *reload.Reloader, set *catalog.Set) error {
				set.Options.MaxInFlight = maxInFlight
				opts := server.Options{
					Version: buildVersion(), Logger: a.logger, Trace: tracer,
					Verbatim: set.Manifest.Verbatim, Provider: set.Manifest.Provider,
				}
				stopCheckpoints := serve.LogCheckpoints(set.Options.Store, a.logger)
				defer stopCheckpoints()
				if settings.Addr == "" {
					return a.serveStdio(ctx, reloader, set, opts, settings.PublicURL)
				}
				return a.serveHTTP(ctx, reloader, set, opts, settings)
			})
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&watch, "watch", false, "reload the manifest when its file changes")
	flags.StringVar(&settings.Addr, "http", "", "listen on this `address`, such as 127.0.0.1:8080")
	flags.StringVar(&settings.PublicURL, "public-url", "",
		"the `URL` before /mcp and /approvals outside a proxy; on stdio, that of \"approvals web\"")
	flags.StringSliceVar(&settings.AllowedHosts, "allowed-host", nil, "also answer to this host `name` (repeatable)")
	flags.BoolVar(&settings.AllowUnauthenticated, "allow-unauthenticated", false,
		"with no agents under auth, let anybody who can connect call every tool")
	flags.StringVar(&settings.CertFile, "tls-cert", "", "serve HTTPS with the certificate chain in this PEM `file`")
	flags.StringVar(&settings.KeyFile, "tls-key", "", "the PEM `file` with the certificate's key")
	flags.DurationVar(&settings.DrainDelay, "drain-delay", 0,
		"after SIGTERM, fail /readyz but serve as usual for this long")
	flags.IntVar(&maxInFlight, "max-in-flight", defaultMaxInFlight,
		"the most calls that may wait or run at once; 0 for no limit")
	flags.UintSliceVar(&parentDescriptors, "parent", nil, "the descriptors of the Python package's private channel")
	_ = flags.MarkHidden("parent")
	cmd.MarkFlagsMutuallyExclusive("parent", "http")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	return cmd
}

// checkServeFlags refuses a flag that the chosen transport would ignore.
func checkServeFlags(cmd *cobra.Command, settings serve.Settings, maxInFlight int) error {
	given := cmd.Flags().Changed
	switch {
	case given("http") && settings.Addr == "":
		return errors.New("--http is an address such as 127.0.0.1:8080")
	case given("http") && (given("caller") || given("run-id")):
		return fmt.Errorf("--caller and --run-id are for stdio; "+
			"with --http, the caller is the token's name and the run is the %s header", server.RunHeader)
	case maxInFlight < 0 || settings.DrainDelay < 0:
		return errors.New("--max-in-flight and --drain-delay cannot be negative")
	}
	for _, flag := range []string{"allowed-host", "allow-unauthenticated", "tls-cert", "drain-delay"} {
		if given(flag) && !given("http") {
			return fmt.Errorf("--%s needs --http", flag)
		}
	}
	return nil
}

// serveStdio takes no SIGHUP for a reason to stop. If a closed terminal has ended
// the client, the end of input follows; if not, the client still needs its tools.
func (a *app) serveStdio(
	ctx context.Context, reloader *reload.Reloader, set *catalog.Set, opts server.Options, publicURL string,
) error {
	if err := a.notifyReviewers(set, publicURL); err != nil {
		return err
	}
	return a.withExecutor(set, func(exec *executor.Executor) error {
		mcp := server.New(exec, opts)
		stopReloading := reloader.Start(ctx, a.applyToTools(exec, mcp, publicURL))
		defer stopReloading()
		client := server.StdioOptions{Caller: a.caller, RunID: a.runID}
		return mcp.ServeStdio(ctx, server.TuneForStdio(), os.Stdout, client)
	})
}

func (a *app) serveHTTP(
	ctx context.Context, reloader *reload.Reloader, set *catalog.Set, opts server.Options, settings serve.Settings,
) error {
	ctx, cancel := untilTerminalCloses(ctx)
	defer cancel()
	settings.MetricsToken = os.Getenv(serve.MetricsTokenVariable)
	svc, err := serve.New(settings, set.Manifest.Auth, a.logger)
	if err != nil {
		return usageError(err)
	}
	if err := svc.Listen(); err != nil {
		return err
	}
	defer svc.Close()
	if err := a.notifyReviewers(set, svc.URL()); err != nil {
		return err
	}
	metrics := telemetry.NewMetrics()
	set.Options.Observe = metrics.Observe
	return a.withExecutor(set, func(exec *executor.Executor) error {
		st, name := set.Options.Store, set.Options.Name
		mcp := server.New(exec, opts)
		server.TuneForHTTP()
		svc.Announce(os.Stderr)
		stopReloading := reloader.Start(ctx, applyToService(svc, a.applyToTools(exec, mcp, svc.URL())))
		defer stopReloading()
		return svc.Serve(ctx, a.forceStop, serve.Parts{
			MCP: mcp, Executor: exec, Store: st, Name: name, Metrics: metrics.Handler(exec, st, name, a.logger),
		})
	})
}
