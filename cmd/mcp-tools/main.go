// Command mcp-tools serves the tools of a manifest over MCP, and lets people
// review their calls. Run it without arguments for help.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/mcptools/mcp-tools/internal/app/manifest"
	"github.com/mcptools/mcp-tools/internal/proc"
)

// Only a lock that is taken in init is sure to keep main on the main thread.
func init() {
	if proc.InheritsOrphans() {
		runtime.LockOSThread()
	}
}

func main() {
	if err := proc.HideSecrets(); err != nil {
		fmt.Fprintln(os.Stderr, "mcp-tools: warning: tools can read this process's secrets:", err)
	}
	if !proc.InheritsOrphans() {
		os.Exit(run())
	}
	go func() { os.Exit(run()) }()
	proc.ReapOrphans()
}

func run() int {
	a := &app{}
	var ctx context.Context
	ctx, a.forceStop = signalContexts()

	cmd, err := a.rootCommand().ExecuteContextC(ctx)
	_, misused := errors.AsType[usage](err)
	_, mistakes := errors.AsType[manifest.Errors](err)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errReported):
		return 1
	case mistakes:
		fmt.Fprintln(os.Stderr, err)
		return 2
	case !a.started: // Cobra refused the command line.
		fmt.Fprintf(os.Stderr, "mcp-tools: %v\nSee '%s --help'.\n", err, cmd.CommandPath())
		return 2
	}
	fmt.Fprintln(os.Stderr, "mcp-tools:", a.secrets.Mask(err.Error()))
	if misused {
		return 2
	}
	return 1
}

// signalContexts returns a context that the first SIGINT or SIGTERM ends, and one
// that the second does.
func signalContexts() (first, second context.Context) {
	first, endFirst := context.WithCancel(context.Background())
	second, endSecond := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		endFirst()
		<-signals
		endSecond()
		signal.Stop(signals) // A third kills.
	}()
	return first, second
}

// surviveBrokenPipe keeps a closed stdout or stderr from killing the process in the
// middle of a tool's work. Unlike signal.Ignore, it is not inherited by children.
func surviveBrokenPipe() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }

// errReported is a failure that the command has already explained.
var errReported = errors.New("failed")

type usage struct{ error }

func (u usage) Unwrap() error { return u.error }

// usageError marks a mistake in the command line, which exits with 2.
func usageError(err error) error { return usage{err} }
