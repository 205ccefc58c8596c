// Package confine runs child programs in a sandbox.
//
// Landlock limits the files that a program may open, and keeps it from signalling or inspecting any process
// but its own descendants. A seccomp filter refuses sockets, and keeps every descendant in the process group
// that package proc kills. Package launcher applies both, in a copy of this binary that then becomes the
// program. Whatever cannot be enforced is an error: nothing runs with less confinement than was asked for.
package confine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/mcptools/mcp-tools/internal/proc"
)

// A Policy says what a program may reach besides the system and its own installation. Its paths are absolute.
type Policy struct {
	Read, Write []string
	Network     bool
}

// Access words what p allows, as in: read /a; write /b; no network. name spells each path.
func (p Policy) Access(name func(path string) string) string {
	list := func(paths []string, always ...string) string {
		var names []string
		for _, path := range paths {
			names = append(names, name(path))
		}
		return strings.Join(append(names, always...), ", ")
	}
	network := "no network"
	if p.Network {
		network = "any host on the network, but no Unix socket"
	}
	return fmt.Sprintf("read %s; write %s; %s",
		list(p.Read, "the system", "its installation"), list(p.Write, "$TMPDIR"), network)
}

// A Sandbox is a policy that was checked against a [Site]. A nil Sandbox confines nothing.
type Sandbox struct {
	policy Policy
	site   *Site
	// rules have no symbolic link in their paths, and a start follows none. So no link that is made after the
	// checks can widen the sandbox.
	rules []rule
}

// A rule opens a file, or a folder and all within it.
type rule struct {
	path   string
	access access
	// optional says that the program may start although the path is gone.
	optional bool
}

type access int

const (
	readAccess access = iota
	writeAccess
	deviceAccess
)

// New checks p. If it has several mistakes, the error joins them.
func New(p Policy, site *Site) (*Sandbox, error) {
	if err := Supported(); err != nil {
		return nil, err
	}
	s := &Sandbox{policy: p, site: site}
	var mistakes []error
	for _, path := range p.Read {
		mistakes = append(mistakes, s.allow(path, readAccess))
	}
	for _, path := range p.Write {
		mistakes = append(mistakes, s.allow(path, writeAccess))
	}
	mistakes = append(mistakes, s.allowSystem())
	if err := errors.Join(mistakes...); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Sandbox) allow(path string, access access) error {
	folder := follow(path)
	switch {
	case errors.Is(folder.err, fs.ErrNotExist):
		return fmt.Errorf("there is no folder %s; create it, or take it out of the sandbox", path)
	case folder.err != nil:
		return fmt.Errorf("the sandbox cannot use %s: %w", path, folder.err)
	}
	if err := s.site.check(folder, access); err != nil {
		return err
	}
	s.rules = append(s.rules, rule{path: folder.end, access: access})
	return nil
}

// allowIfSafe adds a path that nobody asked for by name, unless it would give away more than a program's files.
func (s *Sandbox) allowIfSafe(path string) (allowed string, ok bool) {
	folder := follow(path)
	if folder.err != nil || !s.site.harmless(folder) || s.covers(folder.end) {
		return "", false
	}
	s.rules = append(s.rules, rule{path: folder.end, access: readAccess, optional: true})
	return folder.end, true
}

// covers reports whether a path without links is readable already.
func (s *Sandbox) covers(path string) bool {
	return slices.ContainsFunc(s.rules, func(r rule) bool { return isWithin(path, r.path) })
}

// CanRead reports whether a confined program may read the file at path.
func (s *Sandbox) CanRead(path string) bool { return s.covers(follow(path).end) }

// CanWrite reports whether a confined program may write the file at path.
func (s *Sandbox) CanWrite(path string) bool {
	path = follow(path).end
	return slices.ContainsFunc(s.rules, func(r rule) bool { return r.access == writeAccess && isWithin(path, r.path) })
}

// For returns a sandbox that also lets p read its own installation, and the paths that this adds. No model
// may choose p's program, or the script that an interpreter is given.
func (s *Sandbox) For(p proc.Program) (_ *Sandbox, added []string) {
	wider := *s
	wider.rules = slices.Clone(s.rules)
	for _, path := range slices.Concat(installation(p, s.site.trusts), gitSettings(p.Getenv("HOME"), s.site.trusts)) {
		if allowed, ok := wider.allowIfSafe(path); ok {
			added = append(added, allowed)
		}
	}
	return &wider, added
}

// Policy returns what the sandbox was made from.
func (s *Sandbox) Policy() Policy { return s.policy }

// Key differs between any two sandboxes that allow different things.
func (s *Sandbox) Key() string {
	if s == nil {
		return ""
	}
	return fmt.Sprintf("%#v %t", s.rules, s.policy.Network)
}

// Note tells whoever reads of a failure that the sandbox may be its cause. It begins with a line break, and is
// empty for no sandbox.
func (s *Sandbox) Note() string {
	if s == nil {
		return ""
	}
	access := s.policy.Access(func(path string) string { return path })
	return "\n[This ran in a sandbox, which allows only: " + access + ". The failure may have another cause.]"
}

// Start is [proc.Start] within the sandbox.
func (s *Sandbox) Start(ctx context.Context, p proc.Program) (*proc.Process, error) {
	if s == nil {
		return proc.Start(ctx, p)
	}
	return s.start(ctx, p)
}

// Run is [proc.Run] within the sandbox.
func (s *Sandbox) Run(ctx context.Context, p proc.Program) error {
	process, err := s.Start(ctx, p)
	if err != nil {
		return err
	}
	return process.Result(ctx)
}
