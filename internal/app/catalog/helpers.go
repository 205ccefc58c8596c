package catalog

import (
	"slices"

	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/registry"
)

// Tools returns the tools of a target, and then the helper tools, as an executor lists them.
func (s *Set) Tools(target string) []*registry.Tool {
	tools := slices.DeleteFunc(s.Registry.Tools(), func(t *registry.Tool) bool { return !t.OnTarget(target) })
	for _, helper := range s.Options.HelperTools {
		tools = append(tools, helper.Tool())
	}
	return tools
}

func (b *builder) isHelper(name string) bool {
	return slices.Contains(b.Manifest.HelperTools, executor.HelperTool(name))
}

// checkHelperNames reports, and leaves out, each tool that has the name of a helper tool.
func (b *builder) checkHelperNames() {
	b.drafts = slices.DeleteFunc(b.drafts, func(d *draft) bool {
		if !b.isHelper(d.spec.Name) {
			return false
		}
		b.mismatchf(d.node, "the tool %q has the name of one of the `helper_tools`; give it another name or a `prefix`",
			d.spec.Name)
		return true
	})
}
