package catalog

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/mcptools/mcp-tools/internal/app/backend"
)

// checkWhole reports what shows only once every tool and rule is known.
func (b *builder) checkWhole() {
	m := b.Manifest
	if len(m.Tools)+len(b.imports) == 0 && m.Err() == nil {
		m.Warnf(m.Node, "the manifest declares no `tools`, `servers` or `apis`")
	}
	var confirmed []*draft
	for _, d := range b.drafts {
		if d.mayAsk() {
			confirmed = append(confirmed, d)
		}
		if d.neverRetried && d.spec.Retries > 0 {
			m.Warnf(d.node.At("retries"),
				"%s can need confirmation or has a budget, so it is never retried; remove `retries`", d.spec.Name)
		}
	}
	if len(confirmed) > 0 && b.Options.Port == nil {
		m.Warnf(confirmed[0].node, "there is no approval port, so calls that need confirmation are denied (%s); add "+
			"`approval: inbox`", someNames(confirmed))
	}
	b.checkUnconfined(confirmed)
	b.checkToolNames()
	for _, from := range b.imports {
		b.checkWriters(from)
	}
	for _, agent := range m.Auth.Agents {
		b.match(agent.Tools, agent.Node.At("tools"), m.Warnf)
	}
	if oidc := m.Auth.OIDC; oidc != nil {
		b.match(oidc.Tools, oidc.Node.At("tools"), m.Warnf)
	}
}

// checkWriters has `check` warn of imported tools that write and never ask. Unlike a declared tool,
// such a one may have come without anybody's noticing.
func (b *builder) checkWriters(from backend.Import) {
	if from.Confirm.Node != nil && !from.Confirm.Concerns(false) {
		return // The manifest says `confirm: false`.
	}
	var unasked []*draft
	for _, d := range b.drafts {
		if d.node == from.Node && !d.spec.ReadOnly && !d.mayAsk() && !d.alwaysBlocked {
			unasked = append(unasked, d)
		}
	}
	if len(unasked) == 0 {
		return
	}
	warning := b.Manifest.Warning(from.Node, "%s has tools that may write and never ask (%s); add `confirm: writes` "+
		"or `exclude` to it, or `confirm: false` if that is meant", from.Label, someNames(unasked))
	b.host.Probes = append(b.host.Probes, func(context.Context) []string { return []string{warning} })
}

func (d *draft) mayAsk() bool { return d.alwaysAsks || len(d.asksIf) > 0 }

// Asks reports whether every call of a tool needs approval, and otherwise the conditions under any of which one does.
func (s *Set) Asks(tool string) (always bool, conditions []string) {
	d := s.byName[tool]
	if d == nil { // It is a helper tool.
		return false, nil
	}
	return d.alwaysAsks, d.asksIf
}

// checkToolNames reports a condition that compares `tool` with a name that no
// tool has, and so would never ask or block.
func (b *builder) checkToolNames() {
	for _, c := range b.expressions {
		for _, name := range c.ToolNames() {
			if b.byName[name] == nil && !b.mayBeUnlisted(name) {
				b.mismatchf(c.node, "no tool is named %q%s", name, b.advice(name))
			}
		}
	}
}

func someNames(tools []*draft) string {
	const most = 5
	var names []string
	for _, d := range tools[:min(most, len(tools))] {
		names = append(names, d.spec.Name)
	}
	if len(tools) > most {
		names = append(names, fmt.Sprintf("and %d more", len(tools)-most))
	}
	return strings.Join(names, ", ")
}

// Probe returns a warning for each database that does not answer, each statement
// that its database cannot prepare, each program that cannot be found, each server whose
// tools write unasked, and each unconfined shell. It changes nothing.
func (s *Set) Probe(ctx context.Context) []string {
	ctx, cancel := context.WithTimeout(ctx, backend.ProbeTimeout)
	defer cancel()
	warnings := make([][]string, len(s.host.Probes))
	var wg sync.WaitGroup
	for i, probe := range s.host.Probes {
		wg.Go(func() { warnings[i] = probe(ctx) })
	}
	wg.Wait()
	return slices.Concat(warnings...)
}
