package console

import (
	"bufio"
	"context"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"
)

// An input reads lines only when asked to, so that it takes no keys from an editor.
type input struct {
	reader *bufio.Reader
	// terminal is nil unless a person is typing.
	terminal *os.File
	// reading is nil unless a read is under way.
	reading chan readLine
}

type readLine struct {
	text string
	err  error
}

func newInput(r io.Reader) *input {
	in := &input{reader: bufio.NewReader(r)}
	if f, ok := r.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
		in.terminal = f
	}
	return in
}

// pause waits for d, or returns [io.EOF] if the input has no line left. It takes none.
func (in *input) pause(ctx context.Context, d time.Duration) error {
	text, typed, err := in.line(ctx, d)
	if typed {
		in.reading = make(chan readLine, 1)
		in.reading <- readLine{text: text + "\n"}
		sleep(ctx, d)
		return ctx.Err()
	}
	return err
}

// line returns the next line if it comes in time. Otherwise it stays for the next call.
func (in *input) line(ctx context.Context, timeout time.Duration) (text string, typed bool, err error) {
	if in.reading == nil {
		in.reading = make(chan readLine, 1)
		go func(done chan<- readLine) {
			text, err := in.reader.ReadString('\n')
			done <- readLine{text, err}
		}(in.reading)
	}
	select {
	case l := <-in.reading:
		in.reading = nil
		if l.text == "" {
			return "", false, l.err
		}
		return strings.TrimSpace(l.text), true, nil
	case <-time.After(timeout):
		return "", false, nil
	case <-ctx.Done():
		return "", false, ctx.Err()
	}
}
