// Package sandbox confines the programs that a tool starts, as a manifest's `sandbox` does.
//
// A confined program reads the system's folders, its own installation and [Policy.Read]. It writes [Policy.Write]
// and a temporary folder of its own. It opens no socket, cannot signal or inspect this process, and leaves no
// process behind. docs/sandbox.md says exactly what holds, and what does not.
//
// It needs Linux 6.12 or later, but neither root nor namespaces. To confine a program, this binary is started
// again, and becomes that program before its main function runs. Packages that Go initialises earlier than
// this one are initialised in that copy too.
package sandbox

import (
	"context"
	"errors"
	"io"
	"path/filepath"

	"github.com/mcptools/mcp-tools/internal/proc"
	"github.com/mcptools/mcp-tools/internal/proc/confine"
)

// A Policy says what a program may reach. Relative paths start at the current folder.
type Policy struct {
	// Read and Write are folders or files, which must exist. What may be written may be read.
	Read, Write []string
	// Network allows TCP and UDP to and from every host, this one included. Unix sockets stay closed.
	Network bool
	// Private are files that the program must not reach, such as a SQLite store, whose side files then count
	// too. [New] refuses a policy that would allow one.
	Private []string
}

// A Sandbox runs programs under one policy. It is safe for concurrent use.
type Sandbox struct{ confined *confine.Sandbox }

// New checks p. It fails if this system cannot enforce p, if an allowed folder holds a private file, or if a
// writable one holds this binary.
func New(p Policy) (*Sandbox, error) {
	read, readErr := absolute(p.Read)
	write, writeErr := absolute(p.Write)
	private, privateErr := absolute(p.Private)
	if err := errors.Join(readErr, writeErr, privateErr); err != nil {
		return nil, err
	}
	policy := confine.Policy{Read: read, Write: write, Network: p.Network}
	site := confine.NewSite(policy)
	for _, path := range private {
		site.KeepDatabase(path, "a private file")
	}
	confined, err := confine.New(policy, site)
	if err != nil {
		return nil, err
	}
	return &Sandbox{confined}, nil
}

func absolute(paths []string) (all []string, _ error) {
	for _, path := range paths {
		if path == "" {
			return nil, errors.New(`a sandbox's path is empty; write "." for the current folder`)
		}
		path, err := filepath.Abs(path)
		if err != nil {
			return nil, err
		}
		all = append(all, path)
	}
	return all, nil
}

// A Command is a program to run. No shell reads it.
type Command struct {
	// Argv is the program and its arguments. The program may read its own installation, so no model should
	// choose Argv[0]. A script among the arguments must be in a folder that the policy allows.
	Argv []string
	// Dir is the folder in which it runs; by default, the current one.
	Dir string
	// Env is added to this process's PATH, HOME, USER, LANG, LC_ALL and TZ. No other variable is inherited.
	Env map[string]string
	// A nil stream is the null device. Unless Stdin is an *os.File, reading it must not block.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Run runs c to its end, and then kills whatever it has left running. The error is ctx's if that ended it, and
// an [*os/exec.ExitError] if the program failed.
func (s *Sandbox) Run(ctx context.Context, c Command) error {
	if s.confined == nil {
		return errors.New("the sandbox was not made by sandbox.New")
	}
	if len(c.Argv) == 0 {
		return errors.New("no program is named")
	}
	program := proc.Program{
		Argv: c.Argv[:1], Dir: c.Dir, Env: proc.MinimalEnv(c.Env), Stdin: c.Stdin, Stdout: c.Stdout, Stderr: c.Stderr,
	}
	confined, _ := s.confined.For(program) // Without the arguments, which a model may have chosen.
	program.Argv = c.Argv
	return confined.Run(ctx, program)
}

// String says what the sandbox allows. Tell a model so when a program fails, since the sandbox may be why.
func (s *Sandbox) String() string {
	return s.confined.Policy().Access(func(path string) string { return path })
}
