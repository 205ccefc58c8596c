package catalog

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mcptools/mcp-tools/internal/app/manifest"
	"github.com/mcptools/mcp-tools/internal/proc"
)

// checkWhole reports what shows only once every tool and rule is known.
func (b *builder) checkWhole() {
	m := b.Manifest
	var confirmed []*draft
	for _, d := range b.drafts {
		if d.spec.Confirm == nil {
			continue
		}
		confirmed = append(confirmed, d)
		if d.spec.Retries > 0 {
			m.Warnf(d.node.At("retries"), "%s can need confirmation, so it is never retried; remove `retries`", d.spec.Name)
		}
	}
	if len(confirmed) > 0 && b.Options.Port == nil {
		m.Warnf(confirmed[0].node, "there is no approval port, so calls that need confirmation are denied (%s); add `approval: inbox`", someNames(confirmed))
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

const probeTimeout = 5 * time.Second

// Probe returns a warning for each database that does not answer, each statement
// that its database cannot prepare, and each program that cannot be found. It changes nothing.
func (s *Set) Probe(ctx context.Context) []string {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	m := s.Manifest
	byDatabase := make([][]string, len(m.Databases))
	var wg sync.WaitGroup
	for i, d := range m.Databases {
		wg.Go(func() { byDatabase[i] = s.probeDatabase(ctx, d) })
	}
	wg.Wait()
	warnings := slices.Concat(byDatabase...)
	warnings = append(warnings, s.probeCommand(m.Approval.Command, "the approval port"))
	for _, t := range m.Tools {
		warnings = append(warnings, s.probeCommand(t.Command, t.Name))
	}
	return slices.DeleteFunc(warnings, func(warning string) bool { return warning == "" })
}

func (s *Set) probeCommand(c *manifest.Command, owner string) string {
	if c == nil {
		return ""
	}
	if info, err := os.Stat(c.Dir); err != nil || !info.IsDir() {
		return s.Manifest.Warning(c.Node.At("dir"), "%s cannot run: there is no folder %s", owner, c.Dir)
	}
	if _, err := proc.LookPath(proc.Program{Argv: c.Argv, Dir: c.Dir, Env: proc.MinimalEnv(c.Env)}); err != nil {
		if strings.Contains(c.Argv[0], " ") {
			return s.Manifest.Warning(c.Node, "%s cannot run: no shell splits %q; make each word an element of the list", owner, c.Argv[0])
		}
		return s.Manifest.Warning(c.Node, "%s cannot run: %v", owner, err)
	}
	return ""
}
