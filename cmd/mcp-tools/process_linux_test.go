package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/mcptools/mcp-tools/internal/testkit/testenv"
)

const shellManifest = `tools:
  - name: shell
    description: Runs a script.
    params: {script: {type: string}}
    command: [sh, -c, 'eval "$1"', sh, "{{script}}"]
`

// A shellServer is this program, serving on stdio a tool that runs scripts.
type shellServer struct {
	cmd      *exec.Cmd
	requests io.Writer
	answers  *bufio.Reader
}

// newShellServer prepares the command in a folder that any user can enter.
func newShellServer(t *testing.T, args ...string) *shellServer {
	dir := t.TempDir()
	for _, folder := range []string{filepath.Dir(dir), dir} {
		must(t, os.Chmod(folder, 0o777))
	}
	binary, err := os.ReadFile(testenv.Program(t, "mcp-tools"))
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, "mcp-tools"), binary, 0o755))
	must(t, os.WriteFile(filepath.Join(dir, "tools.yaml"), []byte(shellManifest), 0o644))
	cmd := exec.CommandContext(t.Context(), filepath.Join(dir, "mcp-tools"), append([]string{"serve"}, args...)...)
	cmd.Dir, cmd.Stderr = dir, t.Output()
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}
	return &shellServer{cmd: cmd}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s *shellServer) start(t *testing.T) error {
	requests, err := s.cmd.StdinPipe()
	must(t, err)
	answers, err := s.cmd.StdoutPipe()
	must(t, err)
	s.requests, s.answers = requests, bufio.NewReader(answers)
	if err := s.cmd.Start(); err != nil {
		return err
	}
	t.Cleanup(func() { _ = s.cmd.Wait() })
	s.ask(t, "initialize", map[string]any{"protocolVersion": "2025-11-25"})
	return nil
}

func (s *shellServer) ask(t *testing.T, method string, params any) string {
	request := map[string]any{"jsonrpc": "2.0", "id": time.Now().UnixMicro(), "method": method, "params": params}
	must(t, json.NewEncoder(s.requests).Encode(request))
	answer, err := s.answers.ReadString('\n')
	must(t, err)
	return answer
}

// run returns the whole line that answers the call.
func (s *shellServer) run(t *testing.T, script string) string {
	return s.ask(t, "tools/call", map[string]any{"name": "shell", "arguments": map[string]string{"script": script}})
}

func TestAToolCannotReadTheServersSecretsInProc(t *testing.T) {
	for _, user := range []string{"ordinary", "root"} {
		t.Run(user, func(t *testing.T) {
			// Of the two, the last counts, so the server needs no database.
			server := newShellServer(t, "--store=postgres://app:made-up-password@db/tools", "--store", "state.db")
			server.cmd.Env = append(server.cmd.Env, "UNNAMED=made-up-token", "TZ=Antarctica/Troll")
			switch isRoot := os.Geteuid() == 0; {
			case user == "root" && !isRoot:
				t.Skip("this needs root")
			case user == "ordinary" && isRoot:
				server.cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 47111, Gid: 47111}}
			}
			must(t, server.start(t))

			answer := server.run(t, `cd /proc/$PPID; echo "$TZ"; cat environ cmdline task/*/environ | tr '\0' ' '`)
			if strings.Contains(answer, "made-up") {
				t.Errorf("a secret is in %s", answer)
			}
			for _, kept := range []string{"Antarctica/Troll", "mcp-tools serve --store=postgres://", "state.db"} {
				if !strings.Contains(answer, kept) {
					t.Errorf("%q is missing from %s", kept, answer)
				}
			}
			if user == "root" {
				return // Nothing keeps root from another process's memory.
			}
			answer = server.run(t, `for f in mem fd/0 fd/1; do (: </proc/$PPID/$f) && echo opened $f; done; echo tried`)
			if strings.Contains(answer, "opened") || !strings.Contains(answer, "tried") {
				t.Errorf("got %s", answer)
			}
		})
	}
}

func TestTheFirstProcessReapsOrphansAndLeavesToolsTheirStatus(t *testing.T) {
	server := newShellServer(t)
	server.cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWPID}
	if os.Geteuid() != 0 {
		server.cmd.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		server.cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		server.cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	if err := server.start(t); err != nil {
		t.Skipf("this system gives the test no PID namespace: %v", err)
	}
	var orphans []string
	for status := 1; status <= 30; status++ {
		answer := server.run(t, fmt.Sprintf(`sleep 600 >/dev/null 2>&1 & echo "$PPID|$!|"; exit %d`, status))
		_, rest, found := strings.Cut(answer, fmt.Sprintf("exited with status %d: 1|", status))
		if !found {
			t.Fatalf("got %s", answer)
		}
		orphan, _, _ := strings.Cut(rest, "|")
		orphans = append(orphans, orphan)
	}
	// A zombie can still be signalled, and a process that was reaped cannot.
	const awaitReaping = "for pid in %s; do while kill -0 $pid; do sleep 0.01; done; done; echo gone"
	script := fmt.Sprintf(awaitReaping, strings.Join(orphans, " "))
	if answer := server.run(t, script); !strings.Contains(answer, `"gone`) {
		t.Errorf("got %s", answer)
	}

	must(t, server.cmd.Process.Signal(syscall.SIGTERM))
	if err := server.cmd.Wait(); err != nil {
		t.Errorf("after SIGTERM: %v", err)
	}
}
