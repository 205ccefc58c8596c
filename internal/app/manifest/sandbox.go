package manifest

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/mcptools/mcp-tools/internal/proc/confine"
)

// A Sandbox is the value of a `sandbox` key.
type Sandbox struct {
	confine.Policy
	// Off says that the value is false.
	Off bool
	// Faulty says that it has a mistake, which was reported.
	Faulty bool
	Node   *Node
}

// Sandbox reads a `sandbox`, and adds it to [Manifest.Sandboxes].
func (p *Parser) Sandbox(n *Node) *Sandbox {
	s := &Sandbox{Node: n}
	on, isBoolean := n.boolean()
	if isBoolean && !on {
		s.Off = true
		return s
	}
	mistakes := len(p.mistakes)
	if n.kind == mapping {
		p.Object(n, "`sandbox`", Keys{
			"read":    Into(&s.Read, p.sandboxPaths),
			"write":   Into(&s.Write, p.sandboxPaths),
			"network": Into(&s.Network, p.boolean),
		})
	} else {
		p.Errorf(n, "say what the sandbox allows, as in {write: [work]}; {} allows the least, and false is no sandbox")
	}
	s.Faulty = len(p.mistakes) > mistakes || n.Faulty()
	p.m.Sandboxes = append(p.m.Sandboxes, s)
	return s
}

// sandboxPaths reads a list of paths. One needs no brackets.
func (p *Parser) sandboxPaths(n *Node) []string {
	if n.kind != list {
		return []string{p.sandboxPath(n)}
	}
	return Each(p, "this", p.sandboxPath)(n)
}

// sandboxPath is [Parser.Path] with ~ for the home folder, where programs keep their settings.
func (p *Parser) sandboxPath(n *Node) string {
	if n.text != "~" && !strings.HasPrefix(n.text, "~/") {
		return p.Path(n)
	}
	home, err := os.UserHomeDir()
	if err != nil || !filepath.IsAbs(home) {
		p.Errorf(n, "~ stands for HOME, which is not set; write the whole path")
	}
	return filepath.Join(home, n.text[1:])
}

// onlyCommandsConfined refuses the sandbox of a tool or a preview that starts no program.
func (p *Parser) onlyCommandsConfined(s *Sandbox, backendKey string) {
	if s != nil && backendKey != "" && backendKey != "command" {
		p.Errorf(s.Node, "`sandbox` confines a `command`, and this has `%s`; remove it", backendKey)
	}
}
