package main

import (
	"context"
	"os"

	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/internal/app/catalog"
	"github.com/mcptools/mcp-tools/internal/app/reload"
	"github.com/mcptools/mcp-tools/internal/app/serve"
	"github.com/mcptools/mcp-tools/server"
)

// withReloader is [app.withTools] for a server. use gets the first version of the tools.
func (a *app) withReloader(ctx context.Context, watch bool, use func(*reload.Reloader, *catalog.Set) error) error {
	surviveBrokenPipe()
	hangups := notifyHangup()
	path, err := a.manifestPath()
	if err != nil {
		return err
	}
	reloader, set, err := reload.Open(ctx, reload.Options{
		Path: path, Signals: hangups, Watch: watch, Logger: a.logger, Secrets: a.secrets.Add,
		WithoutTokens: a.withoutTokens, Parent: a.parent, Store: a.storePlace(),
	})
	if err != nil {
		return err
	}
	defer reloader.Close()
	a.applyFlags(set)
	return a.withStore(ctx, set, func(set *catalog.Set) error { return use(reloader, set) })
}

// applyToTools gives a new set to the executor and the listing. Notifications link to reviewURL.
func (a *app) applyToTools(exec *executor.Executor, mcp *server.Server, reviewURL string) reload.ApplyFunc {
	return func(set *catalog.Set) (<-chan struct{}, error) {
		a.applyFlags(set)
		if err := a.notifyReviewers(set, reviewURL); err != nil {
			return nil, err
		}
		unused, err := exec.Reload(set.Registry, set.Options)
		if err != nil {
			return nil, err
		}
		mcp.SetListing(set.Manifest.Verbatim, set.Manifest.Provider)
		return unused, nil
	}
}

// applyToService replaces the HTTP service's agents and reviewers together with the tools.
func applyToService(svc *serve.Service, applyToTools reload.ApplyFunc) reload.ApplyFunc {
	return func(set *catalog.Set) (<-chan struct{}, error) {
		var unused <-chan struct{}
		newLink, err := svc.Reload(set.Manifest.Auth, func() (err error) {
			unused, err = applyToTools(set)
			return err
		})
		if newLink {
			svc.Announce(os.Stderr)
		}
		return unused, err
	}
}
