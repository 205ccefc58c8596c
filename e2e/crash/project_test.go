//go:build linux

package crash

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/mcptools/mcp-tools/store"
	"github.com/mcptools/mcp-tools/store/sqlstore"
)

// nobody runs the binary in place of root, whom no file's mode would stop.
const nobody = 65534

var binary string

func TestMain(m *testing.M) {
	dir := must(os.MkdirTemp("", "crash"))
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "mcp-tools")
	build := exec.Command("go", "build", "-o", binary, "../../cmd/mcp-tools")
	build.Env = append(os.Environ(), "CGO_ENABLED=0") // As it ships.
	if out, err := build.CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, out))
	}
	check(os.Chmod(dir, 0o755))
	m.Run()
}

// The tool's effect is an empty file, which no limit on file size prevents.
const manifest = `
name: crash
answer_within: 300ms
approval: %s
tools:
  - name: pay
    description: Pay a bill.
    params: {bill: {type: integer}, takes: {type: number, default: 0.02}}
    confirm: true
    command: [sh, -c, ': > "effects/$MCP_TOOLS_CALL_ID.$1.$$"; sleep $2; echo paid', sh, "{{bill}}", "{{takes}}"]
`

// A project is a folder with a manifest, a store and the tool's effects.
type project struct {
	t          *testing.T
	dir, store string
	user       *syscall.Credential
}

func newProject(t *testing.T, port string) *project {
	// Not t.TempDir: another user must be able to reach the folder.
	dir := must(os.MkdirTemp("", "crash"))
	t.Cleanup(func() { check(os.RemoveAll(dir)) })
	p := &project{t: t, dir: dir, store: filepath.Join(dir, "state", "state.db")}
	check(os.Mkdir(filepath.Join(dir, "effects"), 0o755))
	p.write("tools.yaml", fmt.Sprintf(manifest, port))
	return p
}

func (p *project) write(name, text string) {
	check(os.WriteFile(filepath.Join(p.dir, name), []byte(text), 0o644))
}

func (p *project) command(args ...string) *exec.Cmd {
	cmd := exec.Command(binary, append(args, "--store", p.store)...)
	cmd.Dir, cmd.SysProcAttr = p.dir, &syscall.SysProcAttr{Credential: p.user}
	return cmd
}

// run returns the output of a command that must succeed.
func (p *project) run(args ...string) []byte {
	p.t.Helper()
	cmd, stderr := p.command(args...), &bytes.Buffer{}
	cmd.Stderr = stderr
	out, err := cmd.Output()
	if err != nil {
		p.t.Fatalf("%v: %v\n%s", args, err, stderr)
	}
	return out
}

func (p *project) open() *store.Store {
	s := must(sqlstore.Open(p.t.Context(), p.store))
	p.t.Cleanup(func() { check(s.Close()) })
	return s
}

// effects returns, by call id, the bill of each run of the tool.
func (p *project) effects() map[string][]string {
	effects := map[string][]string{}
	for _, file := range must(os.ReadDir(filepath.Join(p.dir, "effects"))) {
		parts := strings.Split(file.Name(), ".")
		effects[parts[0]] = append(effects[parts[0]], parts[1])
	}
	return effects
}

func (p *project) wantEffects(want int) {
	p.t.Helper()
	if got := must(os.ReadDir(filepath.Join(p.dir, "effects"))); len(got) != want {
		p.t.Fatalf("the tool ran %d times, want %d", len(got), want)
	}
}

// eventually polls, since another process has no other way to tell.
func (p *project) eventually(what string, done func() bool) {
	p.t.Helper()
	for began := time.Now(); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Since(began) > 30*time.Second {
			p.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// A server is a `serve` process with one client, which makes one call at a time.
type server struct {
	cmd    *exec.Cmd
	in     io.Writer
	out    *bufio.Reader
	stderr bytes.Buffer
	calls  int
	// kill sends SIGKILL, and returns the server's log.
	kill func() string
}

func (p *project) serve() *server {
	s := &server{cmd: p.command("serve")}
	// Not StdoutPipe: what a server wrote before it died must stay readable.
	r, w, err := os.Pipe()
	check(err)
	s.in, s.out = must(s.cmd.StdinPipe()), bufio.NewReader(r)
	s.cmd.Stdout, s.cmd.Stderr, s.cmd.WaitDelay = w, &s.stderr, time.Second
	check(s.cmd.Start())
	check(w.Close())
	s.kill = sync.OnceValue(func() string {
		_ = s.cmd.Process.Kill()
		_ = s.cmd.Wait()
		return s.stderr.String()
	})
	p.t.Cleanup(func() { s.kill(); r.Close() })
	fmt.Fprintln(s.in, `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25"}}`)
	return s
}

// What a call can come to, beside the error kinds.
const (
	paid = "paid"
	died = "died"
)

// call returns how a call of the tool ended, and the request that a call-again answer names.
func (s *server) call(arguments string) (kind, request string) {
	s.calls++
	const message = `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"pay","arguments":%s}}`
	fmt.Fprintf(s.in, message+"\n", s.calls, arguments)
	type failure struct{ Kind string }
	var reply struct {
		ID     int
		Error  *struct{ Data failure }
		Result struct {
			IsError bool
			Content []struct{ Text string }
			Meta    struct {
				Request string `json:"mcp-tools/call"`
			} `json:"_meta"`
		}
	}
	for reply.ID != s.calls {
		line, err := s.out.ReadBytes('\n')
		if err != nil {
			return died, ""
		}
		check(json.Unmarshal(line, &reply))
	}
	switch {
	case reply.Error != nil:
		return reply.Error.Data.Kind, ""
	case !reply.Result.IsError:
		return paid, ""
	}
	var text struct{ Error failure }
	check(json.Unmarshal([]byte(reply.Result.Content[0].Text), &text))
	return text.Error.Kind, reply.Result.Meta.Request
}

// want makes a call that must end as kind, and returns the request it names.
func (p *project) want(s *server, arguments, kind string) (request string) {
	p.t.Helper()
	got, request := s.call(arguments)
	if got != kind {
		p.t.Fatalf("the call ended as %s, want %s\n%s", got, kind, s.kill())
	}
	return request
}

// settle calls again for as long as it is told to, and must then get kind.
func (p *project) settle(s *server, arguments, kind string) {
	p.t.Helper()
	var got, request string
	p.eventually(kind, func() bool {
		got, request = s.call(arguments)
		return request == ""
	})
	if got != kind {
		p.t.Fatalf("the call ended as %s, want %s\n%s", got, kind, s.kill())
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// edit replaces a part of the manifest.
func (p *project) edit(old, replacement string) {
	text := string(must(os.ReadFile(filepath.Join(p.dir, "tools.yaml"))))
	p.write("tools.yaml", strings.Replace(text, old, replacement, 1))
}
