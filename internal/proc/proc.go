// Package proc runs child programs so that nothing of them is left behind.
//
// Each child leads a process group of its own, which is killed whole when the
// child exits, when its caller gives up, and when this process dies, even by
// SIGKILL. On Linux the last two also kill the descendants that have left the
// group; a daemon outlives only a child that exits by itself.
// Windows has no such groups: there only the child itself is killed.
package proc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
)

// A Program says what to run. No shell reads it.
type Program struct {
	// Argv starts with a name on Env's PATH, or a path that starts at Dir.
	Argv []string
	Dir  string
	// Env is the whole environment, but for a variable that marks the program's descendants.
	Env []string
	// A nil stream is the null device, and an *os.File is handed to the child.
	// Any other Stdin must not block.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Wrap, if set, may change the command just before it starts. Ended, if set, is called once the
	// program's group has been killed, or Wrap's command has failed to start.
	Wrap  func(*exec.Cmd)
	Ended func()
}

// A Process is a program that was started.
type Process struct {
	serial uint64
	kill   context.CancelFunc
	done   chan struct{}
	err    error
}

// Run runs p to its end. The error is ctx's if that ended it, and an
// [*exec.ExitError] if the program failed or was killed by somebody else.
func Run(ctx context.Context, p Program) error {
	process, err := Start(ctx, p)
	if err != nil {
		return err
	}
	return process.Result(ctx)
}

// Start starts p, which is killed when ctx ends.
func Start(ctx context.Context, p Program) (*Process, error) {
	if len(p.Argv) == 0 {
		return nil, errors.New("no program is named")
	}
	if _, err := os.Stat(p.Dir); p.Dir != "" && err != nil { // exec would blame the program.
		return nil, fmt.Errorf("its folder cannot be used: %w", err)
	}
	path, err := LookPath(p)
	if err != nil {
		return nil, err
	}
	ctx, kill := context.WithCancel(ctx)
	cmd := exec.CommandContext(ctx, path, p.Argv[1:]...)
	process := &Process{serial: lastSerial.Add(1), kill: kill, done: make(chan struct{})}
	cmd.Args[0], cmd.Dir = p.Argv[0], p.Dir
	cmd.Env = append(slices.Clone(p.Env), child{serial: process.serial}.marker())
	cmd.Cancel = func() error {
		killDescendants(child{cmd.Process.Pid, process.serial})
		return cmd.Process.Kill()
	}
	if p.Wrap != nil {
		p.Wrap(cmd)
	}
	started := make(chan error)
	go process.supervise(ctx, cmd, p, started)
	if err := <-started; err != nil {
		return nil, err
	}
	return process, nil
}

func (p *Process) supervise(ctx context.Context, cmd *exec.Cmd, program Program, started chan<- error) {
	// Linux sends the parent-death signal when the thread that started the
	// child ends, so no other goroutine may have this one.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer close(p.done)
	defer p.kill()
	if program.Ended != nil {
		defer program.Ended()
	}

	var streams pipes
	defer streams.drain()
	err := streams.connect(cmd, program)
	if err == nil {
		err = startGroup(cmd, p.serial)
	}
	streams.closeChildEnds()
	started <- err
	if err == nil {
		p.err = cmd.Wait()
		streams.awaitOutputs(ctx)
		killGroup(cmd.Process.Pid)
	}
}

// Kill ends the process and its descendants, without waiting.
func (p *Process) Kill() { p.kill() }

// Done is closed once the process has ended and its output has been copied.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait waits for [Process.Done] and returns what [exec.Cmd.Wait] did.
func (p *Process) Wait() error {
	<-p.done
	return p.err
}

// Result waits as [Process.Wait] does, and returns what [Run] would. ctx is the one that started the process.
func (p *Process) Result(ctx context.Context) error {
	err := p.Wait()
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}
