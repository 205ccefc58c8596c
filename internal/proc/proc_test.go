//go:build unix

package proc

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/mcptools/mcp-tools/internal/testkit/testenv"
)

// TestMain can play a server that runs a script and waits to be killed.
func TestMain(m *testing.M) {
	if script := os.Getenv("PROC_TEST_SCRIPT"); script != "" {
		guard.shell = os.Getenv("PROC_TEST_SHELL")
		// The script starts once its stdin is closed, which is after the guardian knows of it.
		stdin, start, _ := os.Pipe()
		p := shell("read -r _; " + script)
		p.Stdin, p.Stdout = stdin, os.Stdout
		if process, err := Start(context.Background(), p); err == nil {
			_ = start.Close()
			_ = process.Wait()
		}
		return
	}
	os.Exit(m.Run())
}

func shell(script string) Program {
	return Program{Argv: []string{"sh", "-c", script}, Env: MinimalEnv(nil)}
}

// A lifeline is a pipe that a script's processes hold as stdout: it ends when the last of them does.
type lifeline struct{ r, w *os.File }

func newLifeline(t *testing.T) lifeline {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { closeAll([]*os.File{r, w}) })
	return lifeline{r, w}
}

func (l lifeline) awaitLine() string {
	line, _ := bufio.NewReader(l.r).ReadString('\n')
	return line
}

func (l lifeline) expectEnd(t *testing.T) {
	t.Helper()
	_ = l.w.Close()
	if rest, err := io.ReadAll(l.r); err != nil || len(rest) > 0 {
		t.Errorf("a process was left behind: %q, %v", rest, err)
	}
}

const grandchild = "(sleep 20; echo survived) & "

func TestExitKillsTheGroup(t *testing.T) {
	line, stderr := newLifeline(t), &Tail{}
	p := shell(grandchild + "echo done >&2")
	p.Stdout, p.Stderr = line.w, stderr
	if err := Run(t.Context(), p); err != nil || stderr.String() != "done" {
		t.Errorf("got %q, %v", stderr, err)
	}
	line.expectEnd(t)
}

func TestCancelKillsTheGroup(t *testing.T) {
	line := newLifeline(t)
	p := shell("trap '' TERM; " + grandchild + "echo ready; wait")
	p.Stdout = line.w
	ctx, cancel := context.WithCancel(t.Context())
	go func() { line.awaitLine(); cancel() }()
	if err := Run(ctx, p); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	line.expectEnd(t)
}

func TestSuddenDeathKillsTheGroup(t *testing.T) {
	killServer(t, "/bin/sh", grandchild+"echo ready; wait")
}

func TestSuddenDeathWithoutAShellKillsTheChild(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has a parent-death signal")
	}
	killServer(t, filepath.Join(t.TempDir(), "absent"), `echo ready; sleep 5 >/dev/null; echo survived`)
}

func killServer(t *testing.T, guardianShell, script string) {
	line := newLifeline(t)
	server := exec.Command(os.Args[0])
	server.Env = append(os.Environ(), "PROC_TEST_SCRIPT="+script, "PROC_TEST_SHELL="+guardianShell)
	server.Stdout = line.w
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	line.awaitLine()
	_ = server.Process.Kill()
	_ = server.Wait()
	line.expectEnd(t)
}

func TestADeadGuardianIsReplaced(t *testing.T) {
	line := newLifeline(t)
	p := shell("sleep 20; echo survived")
	p.Stdout = line.w
	process, err := Start(t.Context(), p)
	if err != nil {
		t.Fatal(err)
	}
	second := guardian{shell: "/bin/sh"}
	second.prepare()
	_ = second.cmd.Process.Kill()
	_, _ = second.cmd.Process.Wait()
	guard.mu.Lock()
	second.watch(guard.children[0])
	guard.mu.Unlock()

	_ = second.input.Close()
	_ = second.cmd.Wait()
	if process.Wait() == nil {
		t.Error("the program was not killed")
	}
	line.expectEnd(t)
}

func TestADaemonDoesNotHangTheCall(t *testing.T) {
	setsid := testenv.Program(t, "setsid")
	var stdout Tail
	p := shell("mkfifo left; " + setsid + " sh -c 'echo $$; echo >left; exec sleep 600' & read -r _ <left")
	p.Dir, p.Stdout = t.TempDir(), &stdout
	if err := Run(t.Context(), p); err != nil {
		t.Fatal(err)
	}
	daemon, err := strconv.Atoi(stdout.String())
	if err != nil {
		t.Fatal(err)
	}
	if err := syscall.Kill(daemon, syscall.SIGKILL); err != nil {
		t.Errorf("the daemon was not running: %v", err)
	}
}

func TestUnreadInputIsNoError(t *testing.T) {
	p := shell("exit 0")
	p.Stdin = strings.NewReader(strings.Repeat("x", 1<<20))
	if err := Run(t.Context(), p); err != nil {
		t.Error(err)
	}
}

func TestProgramIsFoundFromItsOwnPathAndDir(t *testing.T) {
	dir := t.TempDir()
	if err := os.Symlink("/bin/sh", filepath.Join(dir, "mine")); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		name, path string
		found      bool
	}{{"mine", dir, true}, {"mine", ".", true}, {"./mine", "/bin", true}, {"mine", "/bin", false}} {
		err := Run(t.Context(), Program{Argv: []string{c.name, "-c", ":"}, Dir: dir, Env: []string{"PATH=" + c.path}})
		if (err == nil) != c.found {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
