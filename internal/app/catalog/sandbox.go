package catalog

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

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
	b.host.Site = b.newSite()
	b.host.CheckedSandboxes = map[*manifest.Sandbox]*confine.Sandbox{}
	for _, declared := range m.Sandboxes {
		if declared.Faulty {
			continue
		}
		sandbox, err := confine.New(declared.Policy, b.host.Site)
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
	secrets := manifest.EnvFile(m.Path)
	if _, err := os.Stat(secrets); m.Path != "" && err == nil {
		site.Keep(secrets, "the manifest's secrets", confine.Secret)
	}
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
	for _, path := range namedPaths(program, slices.Collect(maps.Values(c.Env))) {
		site.Keep(path, "what the reviewer program may run", confine.Public)
	}
	// A module, or a file that a script reads, is found from there.
	site.Keep(c.Dir, "the folder in which the reviewer program runs", confine.Public)
	for _, folder := range program.SearchPath() {
		site.Keep(folder, "a folder on the reviewer program's PATH", confine.Public)
	}
}

var pathWord = regexp.MustCompile(`[^\s"'=:;&|<>()]+`)

// namedPaths returns whatever in a command might be a path or a Python module. A wrapper such as timeout, or an
// interpreter with flags, may run any of them.
func namedPaths(p proc.Program, variables []string) (paths []string) {
	searched := []string{p.Getenv("PYTHONPATH"), p.Getenv("NODE_PATH")}
	for _, text := range slices.Concat(p.Argv, variables, searched) {
		for _, word := range append(pathWord.FindAllString(text, -1), text) {
			paths = append(paths, p.Abs(word))
			if !strings.Contains(word, "/") && !strings.HasPrefix(word, ".") {
				paths = append(paths, p.Abs(strings.ReplaceAll(word, ".", "/")))
			}
		}
	}
	return paths
}

// Children returns the programs that the tools, previews and servers start, each with its sandbox.
func (s *Set) Children() []backend.Child { return s.host.Children }
