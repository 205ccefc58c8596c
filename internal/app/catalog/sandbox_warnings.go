package catalog

import (
	"context"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/app/manifest"
	"github.com/mcptools/mcp-tools/internal/proc"
	"github.com/mcptools/mcp-tools/internal/proc/confine"
)

// warnOfSandbox says where a sandbox holds less than it seems to.
func (b *builder) warnOfSandbox(declared *manifest.Sandbox, sandbox *confine.Sandbox) {
	m := b.Manifest
	for _, path := range declared.Read {
		if sandbox.CanWrite(path) {
			m.Warnf(declared.Node.At("read"), "%s can be written too, since `write` holds it; "+
				"a sandbox cannot make a part of a writable folder read-only", path)
		}
	}
	if !declared.Network {
		return
	}
	if b.opts.Store.Remote {
		m.Warnf(declared.Node.At("network"), "`network: true` reaches the PostgreSQL store too; "+
			"make sure that it asks for a password, and that no confined program can read that")
	}
	if len(m.Auth.Reviewers) > 0 && sandbox.CanRead(m.Path) {
		m.Warnf(declared.Node.At("network"), "this sandbox may read the manifest and reach the review API; "+
			"make sure that each reviewer's token comes from a ${VARIABLE}")
	}
}

// checkUnconfined warns of the unconfined programs through which an agent could go around a reviewer or a sandbox.
func (b *builder) checkUnconfined(confirmed []*draft) {
	var warnings []string
	for _, child := range b.host.Children {
		if child.Sandbox != nil {
			continue
		}
		if folder := b.writableBy(child.Program); folder != "" {
			b.Manifest.Warnf(child.Node, "%s runs unconfined, on files in %s that a confined program can change, "+
				"such as a script or a git hook; give it a `sandbox`", child.Label, folder)
		} else if kind := b.openEndedKind(child); kind != "" && len(confirmed) > 0 {
			warnings = append(warnings, b.Manifest.Warning(child.Node, "%s runs %s with no sandbox, so an agent "+
				"could use it to approve its own calls of %s; add `sandbox: {write: [FOLDER]}`",
				child.Label, kind, someNames(confirmed)))
		}
	}
	b.host.Probes = append(b.host.Probes, func(context.Context) []string { return warnings })
}

// writableBy returns a folder, of some sandbox's `write`, in which p runs or has one of its files.
func (b *builder) writableBy(p proc.Program) string {
	if b.host.Site == nil {
		return ""
	}
	paths := append(confine.ProgramFiles(p), p.Dir)
	for i, argument := range p.Argv {
		if i > 0 && argument != "" {
			paths = append(paths, p.Abs(argument)) // As in: git -C work.
		}
	}
	for _, path := range paths {
		if folder := b.host.Site.Writable(path); folder != "" {
			return folder
		}
	}
	return ""
}

var (
	// wrappers run the program that their arguments name.
	wrappers = []string{"env", "timeout", "nice", "nohup", "sudo", "xargs", "busybox", "uv", "poetry"}
	// fileServer and shellTool match what the usual servers call themselves and their tools.
	fileServer = regexp.MustCompile(`(?i)filesystem|desktop-commander|(write|edit|move)_?(text_)?file$`)
	shellTool  = regexp.MustCompile(
		`(?i)(run|exec|execute)_?(shell_)?(command|code|script|python)$|start_process$|(^|_)(shell|bash)(_exec\w*)?$`)
)

// openEndedKind names a child that does whatever a model says, as far as names can tell. It is "" for any other.
func (b *builder) openEndedKind(child backend.Child) string {
	isServer := slices.ContainsFunc(b.imports, func(from backend.Import) bool { return from.Node == child.Node })
	if !isServer {
		if runsGivenCode(child.Program) {
			return "a shell or an interpreter"
		}
		return ""
	}
	var tools []string
	for _, d := range b.drafts {
		if d.node == child.Node {
			tools = append(tools, d.spec.Name)
		}
	}
	switch {
	case slices.ContainsFunc(tools, shellTool.MatchString):
		return "a shell or an interpreter"
	case slices.ContainsFunc(slices.Concat(tools, child.Program.Argv), fileServer.MatchString):
		return "a file server"
	}
	return ""
}

// obeysArguments matches an inline script that has a placeholder, runs its arguments, or writes where they say.
var obeysArguments = regexp.MustCompile(`\{\{|\b(eval|exec|system|subprocess)\b|sh -c|(^|[;&|(>\n])\s*"?\$[@*\d]`)

// runsGivenCode reports whether p is an interpreter whose code a model can choose.
func runsGivenCode(p proc.Program) bool {
	start := slices.IndexFunc(p.Argv, confine.IsInterpreter)
	if start < 0 || start > 0 && !slices.Contains(wrappers, filepath.Base(p.Argv[0])) {
		return false
	}
	p.Argv = p.Argv[start:]
	if len(p.Argv) > 2 && (p.Argv[1] == "-c" || p.Argv[1] == "-e") {
		return obeysArguments.MatchString(p.Argv[2])
	}
	runsModule := len(p.Argv) > 2 && p.Argv[1] == "-m"
	return confine.Script(p) == "" && !runsModule
}
