package manifest

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/internal/glob"
)

func (p *Parser) helperTools(n *Node) (helpers []executor.HelperTool) {
	for i := range p.Words(n) {
		name := p.choice(n.At(strconv.Itoa(i)), string(executor.WaitForCall), string(executor.ReadResult))
		if helper := executor.HelperTool(name); helper.Tool() != nil && !slices.Contains(helpers, helper) {
			helpers = append(helpers, helper)
		}
	}
	return helpers
}

// MaxResultBytesOf returns where the results of t are cut: by its own limit, or else by the first rule's
// that has one, or else by the manifest's.
func (m *Manifest) MaxResultBytesOf(t Tool) int {
	most := t.MaxResultBytes
	for _, r := range m.Rules {
		if r.selects(t.Name) {
			most = cmp.Or(most, r.MaxResultBytes)
		}
	}
	return cmp.Or(most, m.MaxResultBytes, executor.DefaultMaxResultBytes)
}

// RulesCache reports whether a rule with `cache` applies to the named tool.
func (m *Manifest) RulesCache(tool string) bool {
	return slices.ContainsFunc(m.Rules, func(r Rule) bool { return r.Cache > 0 && r.selects(tool) })
}

func (r Rule) selects(tool string) bool {
	return (len(r.Tools) == 0 || glob.Any(r.Tools, tool)) && !glob.Any(r.Except, tool)
}

// maxResultBytes reads a limit, and notes the largest.
func (p *Parser) maxResultBytes(n *Node) int {
	most := p.AtLeast(1)(n)
	p.m.LargestResultBytes = max(p.m.LargestResultBytes, most)
	return most
}
