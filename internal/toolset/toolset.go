// Package toolset turns a manifest into a running set of tools.
package toolset

import (
	"context"
	"errors"
	"log/slog"

	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/internal/manifest"
	"github.com/mcptools/mcp-tools/registry"
)

// Options configure [Open].
type Options struct{ Logger *slog.Logger }

// A Set is a manifest's tools, ready for an executor.
type Set struct {
	Manifest *manifest.Manifest
	Registry *registry.Registry
	Options  executor.Options
	Backends map[string]string
	Warnings []string
}

// Open loads a manifest and readies its tools.
func Open(ctx context.Context, path string, opts Options) (*Set, error) {
	return nil, errors.ErrUnsupported
}

// Probe returns a warning for each backend that is out of reach.
func (s *Set) Probe(ctx context.Context) []string { return nil }

// Close stops the backends.
func (s *Set) Close() error { return nil }
