package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcptools/mcp-tools/internal/app/catalog"
	"github.com/mcptools/mcp-tools/store"
	"github.com/mcptools/mcp-tools/store/sqlstore"
)

const (
	storeVariable = "MCP_TOOLS_STORE"
	// storeTimeout bounds the wait for the store, in which another process may be migrating it.
	storeTimeout = 30 * time.Second
	// storeNotice is how long that may take in silence.
	storeNotice = 2 * time.Second
)

// stateDir depends on HOME alone, because CAMEL passes its child little else.
func stateDir() (string, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return "", usageError(errors.New("HOME is not set; set it, or say where the store is with --store"))
	}
	return filepath.Join(home, ".mcp-tools"), nil
}

// chosenStore is the store that the user named, if any.
func (a *app) chosenStore() string { return cmp.Or(a.store, os.Getenv(storeVariable)) }

func (a *app) storeLocation() (string, error) {
	if chosen := a.chosenStore(); chosen != "" {
		return chosen, nil
	}
	dir, err := stateDir()
	return filepath.Join(dir, "state.db"), err
}

// storePlace tells the catalog what sandboxes must keep out of reach.
func (a *app) storePlace() catalog.Store {
	location, err := a.storeLocation()
	switch {
	case err != nil: // Nor will a store be opened.
		return catalog.Store{}
	case isURL(location):
		return catalog.Store{Remote: true}
	}
	return catalog.Store{File: strings.TrimPrefix(location, "sqlite:")}
}

func isURL(location string) bool { return strings.Contains(location, "://") }

// requireStore is for a command that would vouch for the empty store that a mistyped path creates.
func (a *app) requireStore(cmd *cobra.Command) error {
	if cmd.Flags().Changed("server") {
		return nil
	}
	location, err := a.storeLocation()
	if err != nil || isURL(location) {
		return err
	}
	path := strings.TrimPrefix(location, "sqlite:")
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no store at %s; name yours with --store", path)
	}
	return nil
}

// openStore limits the wait for the store, but not a migration of its own.
func (a *app) openStore(ctx context.Context) (*store.Store, error) {
	location, err := a.storeLocation()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	giveUp := time.AfterFunc(storeTimeout, func() {
		cancel(fmt.Errorf("no answer in %s: %w", storeTimeout, context.DeadlineExceeded))
	})
	defer giveUp.Stop()
	notice := time.AfterFunc(storeNotice, func() {
		a.logger.Warn("waiting to open the store, which another process may have locked or be migrating",
			"at_most", storeTimeout.String())
	})
	defer notice.Stop()
	progress := newProgress("Migrating the log")
	defer progress.clear()

	return sqlstore.OpenWith(ctx, location, sqlstore.Options{Progress: func(done, total int64) {
		notice.Stop()
		if giveUp.Stop() {
			a.logger.Info("migrating the store to this release's format", "log_entries", total)
		}
		progress.show(done, total)
	}})
}
