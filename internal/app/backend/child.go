package backend

import (
	"cmp"

	"github.com/mcptools/mcp-tools/internal/app/manifest"
	"github.com/mcptools/mcp-tools/internal/proc"
	"github.com/mcptools/mcp-tools/internal/proc/confine"
)

// A Child is a program that a tool, a preview or a server starts.
type Child struct {
	// Label names it in messages.
	Label string
	// Node is its entry in the manifest.
	Node    *manifest.Node
	Program proc.Program

	// Sandbox is nil if it runs unconfined. Installation is what it may read because it is this program.
	Sandbox      *confine.Sandbox
	Installation []string
}

// Confine returns the sandbox in which a child must run: its own, which may be nil, or else the manifest's.
// It is nil for a child that runs unconfined. If ok is false, a mistake was reported, and the child must not start.
func (h *Host) Confine(child Child, own *manifest.Sandbox) (_ *confine.Sandbox, ok bool) {
	declared := cmp.Or(own, h.Sandbox)
	if declared != nil && !declared.Off {
		checked := h.CheckedSandboxes[declared]
		if checked == nil {
			return nil, false
		}
		child.Sandbox, child.Installation = checked.For(child.Program)
	}
	h.Children = append(h.Children, child)
	return child.Sandbox, true
}

// RefuseIfWritable reports a file that says what a tool does, if a confined program could change it.
func (h *Host) RefuseIfWritable(at *manifest.Node, paths ...string) {
	if h.Site == nil {
		return
	}
	for _, path := range paths {
		if folder := h.Site.Writable(path); folder != "" {
			h.IndependentErrorf(at, "a sandbox may write %s, which holds %s, and so could change what a tool does; "+
				"allow a narrower folder, or move that", folder, path)
			return
		}
	}
}

// Confined adds a sandbox, if there is one, to a [Destination]. An approval or a grant that was given to a confined
// program then does not pass to the same program in another sandbox, or in none.
func Confined(destination string, s *confine.Sandbox) string {
	if s == nil {
		return destination
	}
	policy := s.Policy()
	return destination + Destination("sandbox", policy.Read, policy.Write, policy.Network)
}
