package server

import (
	"io"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// maxUnreadBytes is how far a client may fall behind before its input is left unread too.
	maxUnreadBytes = 16 << 20
	// lineOverhead stands for the goroutine that waits to write a line.
	lineOverhead = 16 << 10
	// lastWriteTimeout is how long a shutdown waits for a client to take a line.
	lastWriteTimeout = 5 * time.Second
)

// A lineWriter writes lines to a stdio client. A write to a pipe cannot be
// interrupted, so it is done on a goroutine that a shutdown can leave behind.
type lineWriter struct {
	lines   chan []byte
	results chan error
	// shutdown is closed when the server begins to shut down.
	shutdown <-chan struct{}
	// closed is closed when nothing more is written.
	closed    chan struct{}
	closeOnce sync.Once

	unread atomic.Int64
	// progressed gets a value when unread has fallen.
	progressed chan struct{}
}

func newLineWriter(out io.Writer, shutdown <-chan struct{}) *lineWriter {
	w := &lineWriter{
		lines: make(chan []byte), results: make(chan error), shutdown: shutdown,
		closed: make(chan struct{}), progressed: make(chan struct{}, 1),
	}
	go w.run(out)
	return w
}

func (w *lineWriter) run(out io.Writer) {
	for {
		var err error
		select {
		case line := <-w.lines:
			_, err = out.Write(line)
		case <-w.closed:
			return
		}
		select {
		case w.results <- err:
		case <-w.closed:
			return
		}
	}
}

func (w *lineWriter) close() { w.closeOnce.Do(func() { close(w.closed) }) }

// write reports whether data and a line break could be written.
func (w *lineWriter) write(data []byte) bool {
	cost := int64(len(data) + lineOverhead)
	w.unread.Add(cost)
	defer w.discount(cost)

	select {
	case w.lines <- append(data, '\n'):
	case <-w.closed:
		return false
	}
	var timeout <-chan time.Time
	for shutdown := w.shutdown; ; {
		select {
		case err := <-w.results:
			return err == nil
		case <-shutdown:
			shutdown, timeout = nil, time.After(lastWriteTimeout)
		case <-timeout:
			w.close()
		case <-w.closed:
			return false
		}
	}
}

func (w *lineWriter) discount(cost int64) {
	w.unread.Add(-cost)
	select {
	case w.progressed <- struct{}{}:
	default:
	}
}

// waitForClient returns when the client is not far behind. One goroutine at a time may call it.
func (w *lineWriter) waitForClient() {
	for w.unread.Load() > maxUnreadBytes {
		<-w.progressed
	}
}
