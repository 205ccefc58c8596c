package upstream

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/mcptools/mcp-tools/internal/proc"
	"github.com/mcptools/mcp-tools/internal/redact"
)

// exitGrace is how long a program has to exit once its stdin is closed.
const exitGrace = 500 * time.Millisecond

// A program is the link to a server on a child's stdio. Unlike go-sdk's, it
// leaves no grandchild behind, and survives a stray print.
type program struct {
	name    string
	logger  *slog.Logger
	process *proc.Process
	stderr  proc.Tail

	stdin   *os.File
	writing chan struct{} // held while a message is being written
	stdout  *io.PipeReader
	lines   *bufio.Scanner
}

func startProgram(s Settings) (link, error) {
	theirStdin, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirStdin.Close()
	stdout, theirStdout := io.Pipe()
	p := &program{
		name: s.Argv[0], logger: s.Logger,
		stdin: stdin, writing: make(chan struct{}, 1), stdout: stdout, lines: bufio.NewScanner(stdout),
	}
	p.lines.Buffer(nil, maxMessage)
	logged := redact.NewStream(stderrLog{s.Logger})
	p.process, err = proc.Start(context.Background(), proc.Program{
		Argv: s.Argv, Dir: s.Dir, Env: proc.MinimalEnv(s.Env),
		Stdin: theirStdin, Stdout: theirStdout, Stderr: io.MultiWriter(&p.stderr, logged),
	})
	if err != nil {
		_ = stdin.Close()
		return nil, fmt.Errorf("start %s: %w", p.name, err)
	}
	go func() {
		_ = p.process.Wait() // Reported by explain.
		_ = theirStdout.Close()
		logged.Flush()
	}()
	return p, nil
}

func (p *program) SessionID() string { return "" }

func (p *program) negotiated(string) {}

func (p *program) Read(context.Context) (jsonrpc.Message, error) {
	for p.lines.Scan() {
		line := bytes.TrimSpace(p.lines.Bytes())
		// A message keeps parts of its line, and the scanner reuses its buffer.
		if msg, err := jsonrpc.DecodeMessage(bytes.Clone(line)); err == nil {
			return msg, nil
		}
		p.logger.Debug("upstream stdout is not JSON-RPC", "text", string(line))
	}
	if errors.Is(p.lines.Err(), bufio.ErrTooLong) {
		return nil, fmt.Errorf("a message is over %d MiB", maxMessage>>20)
	}
	return nil, io.EOF
}

// Write stops waiting when ctx ends, but a message that was begun is finished:
// half of one would spoil the next.
func (p *program) Write(ctx context.Context, msg jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(msg)
	if err != nil {
		return err
	}
	// The pipe of a program that has ended can still take a write.
	select {
	case <-p.process.Done():
		markUndelivered(ctx)
		return io.ErrClosedPipe
	default:
	}
	select {
	case p.writing <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	written := make(chan error, 1)
	go func() {
		defer func() { <-p.writing }()
		n, err := p.stdin.Write(append(data, '\n'))
		if n < len(data) {
			markUndelivered(ctx)
		}
		written <- err
	}()
	select {
	case err := <-written:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (p *program) Close() error {
	_ = p.stdin.Close()
	impatience := time.AfterFunc(exitGrace, func() {
		p.process.Kill()
		_ = p.stdout.Close() // Nobody may be reading any more.
	})
	defer impatience.Stop()
	<-p.process.Done()
	return nil
}

func (p *program) explain(err error) error {
	select {
	case <-p.process.Done():
		if errors.Is(err, io.EOF) {
			err = fmt.Errorf("%s ended without answering (%w)", p.name, cmp.Or(p.process.Wait(), errors.New("exit status 0")))
		}
	default:
	}
	if said := p.stderr.String(); said != "" {
		return fmt.Errorf("%w; stderr: %s", err, said)
	}
	return err
}

type stderrLog struct{ logger *slog.Logger }

func (l stderrLog) Write(p []byte) (int, error) {
	l.logger.Debug("upstream stderr", "text", strings.TrimSpace(string(p)))
	return len(p), nil
}
