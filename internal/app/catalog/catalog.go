// Package catalog turns a manifest into a running set of tools: it gives each
// declaration its backend, connects to upstream servers, and applies the rules.
package catalog

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"sync"

	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/app/backend/command"
	"github.com/mcptools/mcp-tools/internal/app/backend/parent"
	"github.com/mcptools/mcp-tools/internal/app/manifest"
	"github.com/mcptools/mcp-tools/internal/app/policy"
	"github.com/mcptools/mcp-tools/internal/redact"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
)

// Options configure [Open].
type Options struct {
	// Logger hears of upstream restarts, and of conditions that fail to
	// evaluate. The default is [slog.Default].
	Logger *slog.Logger
	// Secrets, if set, is given the secrets of all open Sets whenever they
	// change, and a manifest's own before anything is logged.
	Secrets func([]string)
	// ToolsChanged, if set, is called when an upstream server has other tools
	// than it had, which [Set.Relist] then takes up. It may be called from any
	// goroutine, also during Open, and must not block.
	ToolsChanged func()
	// WithoutTokens is for a program that serves no HTTP; see [manifest.Mode].
	WithoutTokens bool
	// Parent, if set, adds its functions, rules and port to the manifest's. The path may then be empty.
	Parent *parent.Program
	// Store is what sandboxes are checked against. It is not opened.
	Store Store
	// Previous, if set, is the open Set that the new one is to replace. The two
	// share the servers and databases whose settings are the same. Those keep the
	// options with which they were opened, so give the same ones each time.
	Previous *Set
}

// A Set is a manifest's tools, ready for an executor.
type Set struct {
	Manifest *manifest.Manifest
	Registry *registry.Registry
	// Options hold what the manifest says. The caller adds the store, the
	// target and the logger, and calls [Set.Announce].
	Options executor.Options
	// Backends gives each tool's backend, by its key in the manifest.
	Backends map[string]string
	// Warnings name what works, but perhaps not as was meant.
	Warnings []string

	// confirmNotices and budgetNotices say where each of Options.Confirms and Options.Budgets is announced.
	confirmNotices, budgetNotices []manifest.Notify

	host   *backend.Host
	byName map[string]*draft
	opts   Options
	shared *shared
	held   []*connection // guarded by shared.mu
}

// A builder makes a Set. Each step goes on after a mistake, which it records
// in the manifest, so that all are reported together.
type builder struct {
	*Set
	drafts []*draft
	// relisted are the tools of the Set that is being relisted. It is nil in [Open].
	relisted map[string]*draft
	imports  []backend.Import
	// conditions are compiled once, however many tools have them.
	conditions  map[string]*policy.Condition
	expressions []writtenExpression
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
	// changed says that a server added the tool, or altered its schema, after [Open].
	changed bool

	// These say what the rules make of the tool.
	alwaysAsks, alwaysBlocked, neverRetried bool
	asksIf                                  []string
	// cacheRule is the rule that gave the tool its cache, if one did.
	cacheRule *manifest.Node
}

// Open loads the manifest at path and readies its tools. It starts upstream
// servers, which ctx bounds, and touches no database. Its error is
// [manifest.Errors], unless ctx ended. A failure leaves nothing open, and
// changes nothing in the previous Set.
func Open(ctx context.Context, path string, opts Options) (*Set, error) {
	mode := manifest.Mode{WithoutTokens: opts.WithoutTokens}
	if opts.Parent != nil {
		mode.Additions = opts.Parent.Additions()
	}
	return build(ctx, manifest.ParseAs(mode, path, Syntax()), opts, nil)
}

func build(ctx context.Context, m *manifest.Manifest, opts Options, relisted map[string]*draft) (*Set, error) {
	set := &Set{
		Manifest: m,
		Registry: registry.New(),
		Backends: map[string]string{},
		byName:   map[string]*draft{},
		shared:   newShared(opts.Secrets),
	}
	if opts.Previous != nil {
		set.shared = opts.Previous.shared
	}
	set.opts = opts
	set.opts.Previous = nil // Or no Set would ever be freed.
	hasSecrets, dropSecrets := set.shared.addSecrets(m.Secrets)
	set.Options = executorOptions(m, set.shared.hide, hasSecrets)
	set.Options.Port = port(m.Approval, opts.Parent, redact.Writer(os.Stderr, set.shared.hide))

	set.host = &backend.Host{
		Manifest:     m,
		Logger:       cmp.Or(opts.Logger, slog.Default()),
		Connect:      set.connect,
		ToolsChanged: opts.ToolsChanged,
		Relisting:    relisted != nil,
	}

	b := &builder{Set: set, relisted: relisted, conditions: map[string]*policy.Condition{}}
	b.checkSandboxes()
	for _, t := range m.Tools {
		b.declareTool(t)
	}
	for _, source := range sources {
		if section, declared := m.Sections[source.SectionKey].(backend.Section); declared {
			b.openSection(ctx, section, source.SectionKey)
		}
	}
	if opts.Parent != nil {
		b.openSection(ctx, opts.Parent, "function")
	}
	if m.Approval.Command != nil {
		command.AddProbe(b.host, m.Approval.Command, "the approval port")
	}
	for i, t := range m.Tools { // They are the first drafts, and a tool's own preview comes before a rule's.
		b.show(t.Showing, t.Node, b.drafts[i:i+1])
	}
	for _, r := range m.Rules {
		b.applyRule(r)
	}
	set.Options.AllowUnmatchedPatterns = relisted != nil || b.mayBeUnlisted("*")
	b.checkCaches()
	b.checkHelperNames()
	b.checkWhole()
	if m.Err() == nil {
		b.register()
	}
	if err := cmp.Or(ctx.Err(), m.Err()); err != nil {
		_ = b.Close() // The mistakes are what matters.
		if opts.Previous != nil {
			dropSecrets()
		}
		return nil, err
	}
	b.Warnings = m.Warnings()
	return set, nil
}

func executorOptions(m *manifest.Manifest, hide func(string) string, hasSecrets bool) executor.Options {
	o := executor.Options{
		Name:           m.Name,
		Expires:        m.Approval.Expires,
		AnswerWithin:   m.AnswerWithin,
		MaxResultBytes: m.MaxResultBytes,
		HelperTools:    m.HelperTools,
		Log:            executor.LogOptions(m.Log),
		Evaluate:       policy.Evaluate,
		FindReviewer:   m.Auth.FindReviewer,
	}
	if m.AnswerWithin < 0 {
		o.AnswerWithin = executor.HoldOpen
	}
	if hasSecrets {
		// First, before another redaction can take a part of a secret and hide the rest from this one.
		o.Guards = []executor.Guard{{Redact: func(_, text string) string { return hide(text) }}}
	}
	return o
}

func (b *builder) add(d *draft) {
	if effect, hide := d.spec.Effect, b.shared.hide; effect != nil {
		d.spec.Effect = func(call registry.Call) string { return hide(effect(call)) }
	}
	b.drafts = append(b.drafts, d)
	b.byName[d.spec.Name] = d
}

func (b *builder) register() {
	for _, d := range b.drafts {
		if err := b.Registry.Add(d.spec); err != nil {
			b.mismatchf(d.node, "%v", err)
			continue
		}
		b.Backends[d.spec.Name] = d.backend
	}
	for _, helper := range b.Options.HelperTools {
		b.Backends[string(helper)] = "helper_tools"
	}
}

// Close stops the upstream servers and closes the databases that no other Set
// shares. Call it after the last call to a tool of s has ended.
func (s *Set) Close() error {
	unused := s.release()
	errs := make([]error, len(unused))
	var wg sync.WaitGroup
	for i, c := range unused {
		wg.Go(func() { errs[i] = c.Close() })
	}
	wg.Wait()
	return errors.Join(errs...)
}
