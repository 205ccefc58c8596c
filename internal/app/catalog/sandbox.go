package catalog

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/app/manifest"
	"github.com/mcptools/mcp-tools/internal/proc"
	"github.com/mcptools/mcp-tools/internal/proc/confine"
)

// A Store says where the store is, which no sandbox may reach.
type Store struct {
	// File is the path of a SQLite store.
	File string
	// Remote says that the store is a database server instead.
	Remote bool
}

// checkSandboxes refuses each sandbox that this system cannot enforce, or through which a program could decide its
// own requests. It comes before any program is started.
func (b *builder) checkSandboxes() {
	m := b.Manifest
	if len(m.Sandboxes) == 0 {
		return
	}
	if err := confine.Supported(); err != nil {
		m.IndependentErrorf(m.Sandboxes[0].Node, "%v; without `sandbox`, programs run unconfined", err)
		return
	}
	b.site = b.newSite()
	b.host.CheckedSandboxes = map[*manifest.Sandbox]*confine.Sandbox{}
	for _, declared := range m.Sandboxes {
		if declared.Faulty {
			continue
		}
		sandbox, err := confine.New(declared.Policy, b.site)
		for _, mistake := range unjoin(err) {
			m.IndependentErrorf(declared.Node, "%v", mistake)
		}
		if err == nil {
			b.host.CheckedSandboxes[declared] = sandbox
			b.warnOfSandbox(declared, sandbox)
		}
	}
}

func unjoin(err error) []error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		return joined.Unwrap()
	}
	if err != nil {
		return []error{err}
	}
	return nil
}

func (b *builder) newSite() *confine.Site {
	m := b.Manifest
	var policies []confine.Policy
	for _, declared := range m.Sandboxes {
		if !declared.Faulty {
			policies = append(policies, declared.Policy)
		}
	}
	site := confine.NewSite(policies...)
	if file := b.opts.Store.File; file != "" {
		file, _ = filepath.Abs(file) // Without a current folder, the store does not open either.
		site.KeepDatabase(file, "the store")
	}
	site.Keep(m.Path, "the manifest", confine.Discreet)
	if m.Approval.Command != nil {
		keepReviewer(site, m.Approval.Command)
	}
	return site
}

// keepReviewer keeps confined programs from changing what a reviewer program does.
func keepReviewer(site *confine.Site, c *manifest.Command) {
	program := proc.Program{Argv: c.Argv, Dir: c.Dir, Env: os.Environ()}
	for _, name := range slices.Sorted(maps.Keys(c.Env)) {
		program.Env = append(program.Env, name+"="+c.Env[name])
	}
	for _, file := range confine.ProgramFiles(program) {
		site.Keep(file, "the reviewer program", confine.Public)
	}
	// A module, or a file that a script reads, is found from there.
	site.Keep(c.Dir, "the folder in which the reviewer program runs", confine.Public)
	for _, folder := range program.SearchPath() {
		site.Keep(folder, "a folder on the reviewer program's PATH", confine.Public)
	}
}

// Children returns the programs that the tools, previews and servers start, each with its sandbox.
func (s *Set) Children() []backend.Child { return s.host.Children }
