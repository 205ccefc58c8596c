package approval

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/mcptools/mcp-tools/internal/plainjson"
	"github.com/mcptools/mcp-tools/internal/proc"
	"github.com/mcptools/mcp-tools/internal/redact"
)

// Command is the port that runs a program for each request. The program reads
// the [Request] as one line of JSON on stdin, prints a [Decision] as JSON on
// stdout, and exits with status 0. Anything else approves nothing.
type Command struct {
	// Argv is the program and its arguments. No shell reads it.
	Argv []string
	// Dir is the folder in which it runs; by default, the current one.
	Dir string
	// Env holds NAME=value entries that are added to this process's environment.
	Env []string
	// Stderr gets the stderr of every run, several at once. The default is this process's.
	Stderr io.Writer
}

// Decide runs the program, and kills it and its descendants when ctx ends.
func (c *Command) Decide(ctx context.Context, req Request) (Decision, error) {
	if len(c.Argv) == 0 {
		return Decision{}, errors.New("approval command: no program is named")
	}
	decision, err := c.ask(ctx, req)
	if err != nil {
		return Decision{}, fmt.Errorf("approval command %s: %w", c.Argv[0], err)
	}
	return decision, nil
}

func (c *Command) ask(ctx context.Context, req Request) (Decision, error) {
	question, err := plainjson.Marshal(req)
	if err != nil {
		return Decision{}, err
	}
	var answer reply
	stderr := cmp.Or[io.Writer](c.Stderr, os.Stderr)
	if _, isFile := stderr.(*os.File); !isFile {
		// The writer may mask secrets, and needs each of them in one write.
		stream := redact.NewStream(stderr)
		defer stream.Flush()
		stderr = stream
	}
	err = proc.Run(ctx, proc.Program{
		Argv:   c.Argv,
		Dir:    c.Dir,
		Env:    append(os.Environ(), c.Env...),
		Stdin:  bytes.NewReader(append(question, '\n')),
		Stdout: &answer,
		Stderr: stderr,
	})
	if answer.err != nil {
		return Decision{}, answer.err
	}
	if err != nil {
		return Decision{}, err
	}
	return ParseDecision(answer.data, "command")
}
