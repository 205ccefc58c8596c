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
// leaves no grandchild behind, survives a stray print or a reply that cannot be
// read, and knows which calls a dead child never read.
type program struct {
	name    string
	logger  *slog.Logger
	process *proc.Process
	stderr  proc.Tail
	stdout  *io.PipeReader
	lines   *bufio.Reader

	stdin   *os.File
	writing chan struct{} // held while a message is being written; guards written
	written int64

	// ended is closed once the child has ended, and consumed is set.
	ended chan struct{}
	// consumed is how many bytes of its stdin the child read in its life.
	consumed int64
}

func startProgram(s Settings) (link, error) {
	theirStdin, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	stdout, theirStdout := io.Pipe()
	p := &program{
		name: s.Argv[0], logger: s.Logger, stdout: stdout, lines: bufio.NewReaderSize(stdout, 64<<10),
		stdin: stdin, writing: make(chan struct{}, 1), ended: make(chan struct{}),
	}
	logged := redact.NewStream(stderrLog{s.Logger})
	p.process, err = s.Sandbox.Start(context.Background(), proc.Program{
		Argv: s.Argv, Dir: s.Dir, Env: proc.MinimalEnv(s.Env),
		Stdin: theirStdin, Stdout: theirStdout, Stderr: io.MultiWriter(&p.stderr, logged),
	})
	if err != nil {
		_ = stdin.Close()
		_ = theirStdin.Close()
		return nil, fmt.Errorf("start %s: %w", p.name, err)
	}
	go func() {
		<-p.process.Done()
		p.countConsumed(theirStdin)
		close(p.ended)
		_ = theirStdout.Close()
		logged.Flush()
	}()
	return p, nil
}

// countConsumed takes what the dead child left in its stdin. That a write
// succeeded says nothing: the pipe takes it while the child is dying, and for as
// long as any other process has the pipe open.
func (p *program) countConsumed(theirStdin *os.File) {
	defer theirStdin.Close()
	_ = p.stdin.Close()
	p.writing <- struct{}{}
	defer func() { <-p.writing }()
	left, _ := io.Copy(io.Discard, theirStdin) // What could not be taken counts as read.
	p.consumed = p.written - left
}

func (p *program) unread(x *exchange) bool {
	select {
	case <-p.ended:
		return p.consumed < x.end.Load()
	default:
		return false
	}
}

func (p *program) SessionID() string { return "" }

// Read turns a response that cannot be read into the failure of its call alone.
func (p *program) Read(context.Context) (jsonrpc.Message, error) {
	for {
		line, tooLong, err := readLine(p.lines)
		if err != nil && len(line) == 0 {
			return nil, io.EOF
		}
		msg, err := decodeMessage(line, tooLong)
		if msg != nil {
			return msg, nil
		}
		if tooLong {
			p.logger.Warn("a line of the upstream's stdout is dropped", "error", err)
			continue
		}
		p.logger.Debug("upstream stdout is not JSON-RPC", "text", string(bytes.TrimSpace(line)))
	}
}

// Write stops waiting when ctx ends, but a message that was begun is finished:
// half of one would spoil the next.
func (p *program) Write(ctx context.Context, msg jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(msg)
	if err != nil {
		return err
	}
	select {
	case p.writing <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	if ctx.Err() != nil {
		<-p.writing
		return ctx.Err()
	}
	if req, ok := msg.(*jsonrpc.Request); ok && req.IsCall() {
		x := exchangeOf(ctx)
		x.end.Store(p.written + int64(len(data)))
		x.sent.Store(true)
	}
	result := make(chan error, 1)
	go func() {
		n, err := p.stdin.Write(append(data, '\n'))
		p.written += int64(n)
		<-p.writing
		if err != nil {
			<-p.ended // Only then is it known how much was read.
			err = io.EOF
		}
		result <- err
	}()
	select {
	case err := <-result:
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
	<-p.ended
	return nil
}

func (p *program) explain(err error) error {
	select {
	case <-p.process.Done():
		if errors.Is(err, io.EOF) {
			err = fmt.Errorf("%s ended without answering (%w)", p.name,
				cmp.Or(p.process.Wait(), errors.New("exit status 0")))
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
