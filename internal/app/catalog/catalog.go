// Package catalog turns a manifest into a running set of tools: it gives each
// declaration its backend, connects to upstream servers, and applies the rules.
package catalog

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"maps"
	"os"
	"slices"
	"sync"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/internal/app/manifest"
	"github.com/mcptools/mcp-tools/internal/redact"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
)

// Options configure [Open].
type Options struct {
	// Logger hears of upstream restarts, and of conditions that fail to
	// evaluate. The default is [slog.Default].
	Logger *slog.Logger
	// Secrets, if set, is given the manifest's secrets before anything is logged.
	Secrets func([]string)
}

// A Set is a manifest's tools, ready for an executor.
type Set struct {
	Manifest *manifest.Manifest
	Registry *registry.Registry
	// Options hold what the manifest says. The caller adds the store, the
	// target, the logger and the inbox's Notify.
	Options executor.Options
	// Backends gives each tool's backend: command, http, sql or servers.
	Backends map[string]string
	// Confirms gives the conditions under any of which a tool needs approval.
	Confirms map[string][]string
	// Warnings name what works, but perhaps not as was meant.
	Warnings []string

	databases map[string]database
	closers   []io.Closer
}

// A builder makes a Set. Each step goes on after a mistake, which it records
// in the manifest, so that all are reported together.
type builder struct {
	*Set
	logger *slog.Logger
	drafts []*draft
	byName map[string]*draft
	// unlisted are the prefixes of servers whose tools are unknown.
	unlisted   []string
	conditions map[string]condition
	// advised counts the searches for a similar name.
	advised int
}

// A draft is a tool to which rules may still add.
type draft struct {
	spec    registry.Spec
	backend string
	// input is nil if the schema has a mistake.
	input *schema.Schema
	node  *manifest.Node
}

// Open loads the manifest at path and readies its tools. It starts upstream
// servers, which ctx bounds, and touches no database. Its error is
// [manifest.Errors], unless ctx ended.
func Open(ctx context.Context, path string, opts Options) (*Set, error) {
	m := manifest.Parse(path)
	if opts.Secrets != nil {
		opts.Secrets(m.Secrets)
	}
	b := &builder{
		Set: &Set{
			Manifest:  m,
			Registry:  registry.New(),
			Options:   options(m),
			Backends:  map[string]string{},
			Confirms:  map[string][]string{},
			databases: map[string]database{},
		},
		logger:     cmp.Or(opts.Logger, slog.Default()),
		byName:     map[string]*draft{},
		conditions: map[string]condition{},
	}
	b.openDatabases()
	b.declareTools()
	b.connectServers(ctx)
	b.applyRules()
	b.review()
	if m.Err() == nil {
		b.register()
	}
	if err := cmp.Or(ctx.Err(), m.Err()); err != nil {
		_ = b.Close() // The mistakes are what matters.
		return nil, err
	}
	b.Warnings = m.Warnings()
	return b.Set, nil
}

func options(m *manifest.Manifest) executor.Options {
	hide := redact.Values(m.Secrets)
	o := executor.Options{
		Name:           m.Name,
		Port:           port(m.Approval, redact.Writer(os.Stderr, hide)),
		Expires:        m.Approval.Expires,
		AnswerWithin:   m.AnswerWithin,
		MaxResultBytes: m.MaxResultBytes,
	}
	if m.AnswerWithin < 0 {
		o.AnswerWithin = executor.HoldOpen
	}
	if len(m.Secrets) > 0 {
		// First, before another redaction can take a part of a secret and hide the rest from this one.
		o.Guards = []executor.Guard{{Redact: func(_, text string) string { return hide(text) }}}
	}
	return o
}

func port(a manifest.Approval, stderr io.Writer) approval.Port {
	switch {
	case a.Inbox:
		return &approval.Inbox{}
	case a.Webhook != nil:
		return &approval.Webhook{URL: a.Webhook.URL, Secret: a.Webhook.Secret}
	case a.Command != nil:
		c := &approval.Command{Argv: a.Command.Argv, Dir: a.Command.Dir, Stderr: stderr}
		for _, name := range slices.Sorted(maps.Keys(a.Command.Env)) {
			c.Env = append(c.Env, name+"="+a.Command.Env[name])
		}
		return c
	}
	return nil
}

func (b *builder) add(d *draft) {
	b.drafts = append(b.drafts, d)
	b.byName[d.spec.Name] = d
}

func (b *builder) register() {
	for _, d := range b.drafts {
		if err := b.Registry.Add(d.spec); err != nil {
			b.Manifest.Errorf(d.node, "%v", err)
		}
		b.Backends[d.spec.Name] = d.backend
	}
}

// Close stops the upstream servers and closes the databases.
func (s *Set) Close() error {
	errs := make([]error, len(s.closers))
	var wg sync.WaitGroup
	for i, c := range s.closers {
		wg.Go(func() { errs[i] = c.Close() })
	}
	wg.Wait()
	return errors.Join(errs...)
}
