package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"sync"
)

// A stdioWire sends each message with a write of its own, as real clients do.
type stdioWire struct {
	in      io.WriteCloser
	waiting sync.Map // id → chan *answer
	// ended is closed once err says why no more answers will come.
	ended chan struct{}
	err   error
}

func newStdioWire(in io.WriteCloser, out io.Reader) *stdioWire {
	w := &stdioWire{in: in, ended: make(chan struct{})}
	go func() {
		w.err = w.read(bufio.NewReaderSize(out, 64<<10))
		close(w.ended)
	}()
	return w
}

func (w *stdioWire) read(out *bufio.Reader) error {
	for {
		line, err := out.ReadBytes('\n')
		if err != nil {
			return fmt.Errorf("read the server's output: %w", err)
		}
		var a answer
		err = json.Unmarshal(line, &a)
		waiter, awaited := w.waiting.LoadAndDelete(a.ID)
		if err != nil || !awaited {
			return fmt.Errorf("the server wrote %.200q, which answers no request", line)
		}
		waiter.(chan *answer) <- &a
	}
}

func (w *stdioWire) exchange(ctx context.Context, id int64, message []byte) (*answer, error) {
	answered := make(chan *answer, 1)
	if id != 0 {
		w.waiting.Store(id, answered)
	}
	// An os.File finishes one write before it begins another.
	if _, err := w.in.Write(append(message, '\n')); err != nil || id == 0 {
		return nil, err
	}
	select {
	case a := <-answered:
		return a, nil
	case <-w.ended:
		return nil, w.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (w *stdioWire) close() { w.in.Close() }
