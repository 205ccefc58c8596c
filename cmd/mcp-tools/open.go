package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/internal/app/catalog"
	"github.com/mcptools/mcp-tools/internal/app/manifest"
	"github.com/mcptools/mcp-tools/internal/app/manifest/demo"
	"github.com/mcptools/mcp-tools/registry"
)

// manifestPath installs the demo if that is the manifest: beside a SQLite store
// that the user named, and otherwise in the home folder.
func (a *app) manifestPath() (string, error) {
	if !a.demo {
		return a.file, nil
	}
	if chosen := a.chosenStore(); chosen != "" && !isURL(chosen) {
		return demo.Install(strings.TrimPrefix(chosen, "sqlite:") + "-demo")
	}
	dir, err := stateDir()
	if err != nil {
		return "", err
	}
	return demo.Install(filepath.Join(dir, "demo"))
}

// openTools loads the manifest and readies its tools.
func (a *app) openTools(ctx context.Context) (*catalog.Set, error) {
	path, err := a.manifestPath()
	if err != nil {
		return nil, err
	}
	set, err := catalog.Open(ctx, path, catalog.Options{
		Logger: a.logger, Secrets: a.secrets.Add, WithoutTokens: a.withoutTokens, Store: a.storePlace(),
	})
	if err != nil {
		return nil, err
	}
	a.applyFlags(set)
	return set, nil
}

// applyFlags adds what the command line says to what the manifest does.
func (a *app) applyFlags(set *catalog.Set) {
	set.Options.Target, set.Options.Logger = a.target, a.logger
	if len(a.onTarget(set)) == len(set.Options.HelperTools) {
		set.Warnings = append(set.Warnings,
			fmt.Sprintf("the target %q has no tools; check --target and each tool's targets", a.target))
	}
}

func (a *app) onTarget(set *catalog.Set) []*registry.Tool { return set.Tools(a.target) }

// withTools opens the manifest and the store for a command that runs tools.
func (a *app) withTools(ctx context.Context, use func(*catalog.Set) error) error {
	surviveBrokenPipe()
	set, err := a.openTools(ctx)
	if err != nil {
		return err
	}
	defer set.Close()
	return a.withStore(ctx, set, use)
}

// withStore logs the warnings of set, and gives it the store until use returns.
func (a *app) withStore(ctx context.Context, set *catalog.Set, use func(*catalog.Set) error) (err error) {
	for _, warning := range set.Warnings {
		a.logger.Warn(warning)
	}
	if set.Options.Store, err = a.openStore(ctx); err != nil {
		return err
	}
	defer set.Options.Store.Close()
	return use(set)
}

// withExecutor returns once use has, and every tool that started has ended.
func (a *app) withExecutor(set *catalog.Set, use func(*executor.Executor) error) error {
	exec, err := executor.New(set.Registry, set.Options)
	if err != nil {
		return err
	}
	// A second signal must also end the wait of callers that use still serves.
	defer context.AfterFunc(a.forceStop, func() { _ = exec.Close(a.forceStop) })()
	err = use(exec)
	if exec.Close(a.forceStop) != nil {
		return errors.New("stopped without waiting for running tools")
	}
	return err
}

// completeTools completes the name of a tool, without starting anything.
func (a *app) completeTools(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var names []cobra.Completion
	if path, err := a.manifestPath(); err == nil {
		for _, t := range manifest.Parse(path, catalog.Syntax()).Tools {
			names = append(names, t.Name)
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// unknownTool explains a name that is not among tools.
func unknownTool(name string, tools []*registry.Tool) error {
	names := make([]string, len(tools))
	for i, t := range tools {
		names[i] = t.Name
	}
	return usageError(fmt.Errorf("unknown tool %q; %s", name, manifest.Advice(name, names)))
}
