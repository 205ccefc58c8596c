package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"syscall"
	"time"
)

// patience is how long a server may take to start or to stop.
const patience = 20 * time.Second

// A transport is how a server is reached.
type transport string

const (
	overStdio transport = "stdio"
	overHTTP  transport = "HTTP"
)

// A program is a server's command line.
type program struct {
	argv []string
	// httpFlag takes the address to listen on.
	httpFlag string
	// token, if any, is the bearer token that the server wants.
	token string
}

func peerProgram(argv ...string) program { return program{argv: argv, httpFlag: "-http"} }

// serveProgram is `mcp-tools serve` for a manifest. An empty store is a new SQLite file.
func (b *bench) serveProgram(manifest, store string) (program, error) {
	dir, err := os.MkdirTemp(b.scratch, "serve")
	if err != nil {
		return program{}, err
	}
	if store == "" {
		store = filepath.Join(dir, "state.db")
	}
	path := filepath.Join(dir, "tools.yaml")
	argv := []string{b.binary("mcp-tools"), "serve", "--file", path, "--store", store}
	return program{argv: argv, httpFlag: "--http"}, os.WriteFile(path, []byte(manifest), 0o600)
}

// serve starts `mcp-tools serve`.
func (b *bench) serve(ctx context.Context, manifest, store string, via transport) (*process, error) {
	p, err := b.serveProgram(manifest, store)
	if err != nil {
		return nil, err
	}
	return b.start(ctx, p, via)
}

// A process is a running server, with a client that has shaken hands with it.
type process struct {
	client
	cmd *exec.Cmd
	// origin is where an HTTP server listens, as in http://127.0.0.1:8080.
	origin string
	kill   context.CancelFunc
}

// newProcess returns a process that has yet to be started, and whose stop must be called.
func newProcess(ctx context.Context, prog program) *process {
	life, kill := context.WithCancel(ctx)
	p := &process{cmd: exec.CommandContext(life, prog.argv[0], prog.argv[1:]...), kill: kill}
	p.cmd.WaitDelay = patience
	p.cmd.Cancel = func() error { return p.cmd.Process.Signal(syscall.SIGTERM) }
	return p
}

func (b *bench) start(ctx context.Context, prog program, via transport) (*process, error) {
	stderr, err := os.CreateTemp(b.scratch, "stderr")
	if err != nil {
		return nil, err
	}
	defer stderr.Close()
	p := newProcess(ctx, prog)
	p.cmd.Stderr = stderr

	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if via == overStdio {
		err = p.startStdio()
	} else {
		err = p.startHTTP(ctx, prog)
	}
	if err == nil {
		err = p.initialize(ctx)
	}
	if err != nil {
		p.stop()
		said, _ := os.ReadFile(stderr.Name()) // It only adds to the explanation.
		return nil, fmt.Errorf("start %v: %w\n%s", prog.argv, err, said)
	}
	return p, nil
}

func (p *process) startStdio() error {
	in, inErr := p.cmd.StdinPipe()
	out, outErr := p.cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, p.cmd.Start()); err != nil {
		return err
	}
	p.wire = newStdioWire(in, out)
	return nil
}

func (p *process) startHTTP(ctx context.Context, prog program) error {
	addr, err := freeAddress()
	if err != nil {
		return err
	}
	p.cmd.Args = slices.Concat(p.cmd.Args, []string{prog.httpFlag, addr})
	if err := p.cmd.Start(); err != nil {
		return err
	}
	p.origin = "http://" + addr
	p.wire = newHTTPWire(p.origin + "/mcp")
	if prog.token != "" {
		p.wire = p.with("Authorization", "Bearer "+prog.token).wire
	}
	return until(ctx, func() (bool, error) {
		conn, err := net.Dial("tcp", addr)
		if err != nil {
			return false, nil
		}
		return true, conn.Close()
	})
}

func (p *process) stop() {
	if p.wire != nil {
		p.wire.close()
	}
	p.kill()
	_ = p.cmd.Wait() // It was told to stop, so any status will do.
}

// residentMB is the process's resident memory, in millions of bytes.
func (p *process) residentMB() (float64, error) { return p.statusMB("VmRSS") }

// statusMB reads a size from the process's status in /proc.
func (p *process) statusMB(field string) (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	if err != nil {
		return 0, err
	}
	kib, err := numberAfter(field+":", string(status))
	return kib * 1024 / 1e6, err
}

// numberAfter finds the number that follows a pattern at the start of a line.
func numberAfter(pattern, text string) (float64, error) {
	m := regexp.MustCompile(`(?m)^` + pattern + `\s*([\d.e+]+)`).FindStringSubmatch(text)
	if m == nil {
		return 0, fmt.Errorf("no line starts with %s in %.200q", pattern, text)
	}
	return strconv.ParseFloat(m[1], 64)
}

func freeAddress() (string, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return l.Addr().String(), l.Close()
}
