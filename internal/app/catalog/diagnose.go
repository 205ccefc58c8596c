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
		m.Warnf(m.Node, "the manifest declares no `tools` and no `servers`")
	}
	var confirmed []*draft
	for _, d := range b.drafts {
		if d.spec.Confirm == nil {
			continue
		}
		confirmed = append(confirmed, d)
		if d.spec.Retries > 0 {
			m.Warnf(d.node.At("retries"), "%s can need confirmation, so it is never retried; remove `retries`",
				d.spec.Name)
		}
	}
	if len(confirmed) > 0 && b.Options.Port == nil {
		m.Warnf(confirmed[0].node, "there is no approval port, so calls that need confirmation are denied (%s); add "+
			"`approval: inbox`", someNames(confirmed))
	}
	b.checkToolNames()
	for _, agent := range m.Auth.Agents {
		b.match(agent.Tools, agent.Node.At("tools"), m.Warnf)
	}
	if oidc := m.Auth.OIDC; oidc != nil {
		b.match(oidc.Tools, oidc.Node.At("tools"), m.Warnf)
	}
}

// checkToolNames reports a condition that compares `tool` with a name that no
// tool has, and so would never ask or block.
func (b *builder) checkToolNames() {
	for _, c := range b.conditions {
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
// that its database cannot prepare, and each program that cannot be found. It changes nothing.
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
