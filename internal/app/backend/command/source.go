package command

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/app/manifest"
	"github.com/mcptools/mcp-tools/internal/proc"
)

// Source is a tool's `command`.
var Source = backend.Source{ToolKey: "command", ReadTool: read, Role: backend.RunsToolsAndPreviews}

type declaration struct{ *manifest.Command }

func read(p *manifest.Parser, n *manifest.Node) backend.Declaration { return declaration{p.Command(n)} }

func (d declaration) Runner(host *backend.Host, tool manifest.Tool) backend.Runner {
	program := proc.Program{Argv: d.Argv, Dir: d.Dir, Env: proc.MinimalEnv(d.Env)}
	sandbox, mayStart := host.Confine(backend.Child{Label: tool.Label(), Node: d.Node, Program: program}, tool.Sandbox)
	settings := Settings{Argv: d.Argv, Dir: d.Dir, Env: d.Env, MaxOutput: host.MaxOutput(), Sandbox: sandbox}
	runner, err := New(settings, tool.Input.Shape())
	host.Report(d.Node, tool, runner, err)
	runner.Destination = backend.Confined(Destination(d.Command), sandbox)
	AddProbe(host, d.Command, tool.Label())
	if !mayStart {
		return backend.Runner{}
	}
	return runner
}

// Destination says where the effects of c land.
func Destination(c *manifest.Command) string {
	return backend.Destination("command", c.Argv, c.Dir, c.EnvIdentities)
}

// AddProbe has `check` warn if the program of c, which owner needs, cannot be found.
func AddProbe(host *backend.Host, c *manifest.Command, owner string) {
	host.Probes = append(host.Probes, func(context.Context) []string {
		info, err := os.Stat(c.Dir)
		if err != nil || !info.IsDir() {
			return []string{host.Warning(c.Node.At("dir"), "%s cannot run: there is no folder %s", owner, c.Dir)}
		}
		_, err = proc.LookPath(proc.Program{Argv: c.Argv, Dir: c.Dir, Env: proc.MinimalEnv(c.Env)})
		if err == nil {
			return nil
		}
		if strings.Contains(c.Argv[0], " ") {
			err = fmt.Errorf("no shell splits %q; make each word an element of the list", c.Argv[0])
		}
		return []string{host.Warning(c.Node, "%s cannot run: %v", owner, err)}
	})
}
