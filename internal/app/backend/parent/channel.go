package parent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/plainjson"
)

// A job is one line to the parent: a function to run, a request to decide, or the end of an earlier job.
type job struct {
	ID int64 `json:"id"`
	// Invocation tells the parent which of its calls is waiting.
	Invocation string `json:"invocation,omitempty"`

	Function  string          `json:"function,omitempty"`
	Arguments json.RawMessage `json:"arguments,omitempty"`

	Request *approval.Request `json:"request,omitempty"`
	// Question is the request in words, for a terminal.
	Question string `json:"question,omitempty"`

	Cancel bool `json:"cancel,omitempty"`
}

// An answer is one line from the parent. Refusal is for the model to read, and Failure for the log.
type answer struct {
	ID      int64           `json:"id"`
	Text    string          `json:"text"`
	JSON    json.RawMessage `json:"json"`
	Refusal *string         `json:"refusal"`
	Failure *string         `json:"failure"`
}

// Inherit returns the two ends of the channel, by the descriptors that the parent has left open. They
// may be one socket. Call it before any child is started.
func Inherit(in, out uint) (io.Reader, io.Writer) {
	keepFromChildren(in)
	keepFromChildren(out)
	reader := os.NewFile(uintptr(in), "the channel from the parent")
	if in == out {
		return reader, reader
	}
	return reader, os.NewFile(uintptr(out), "the channel to the parent")
}

// errNotSent means that the parent cannot have begun a job.
var errNotSent = errors.New("the program that started the server has ended")

// A channel carries any number of jobs at once.
type channel struct {
	out     io.Writer
	writing sync.Mutex
	lastID  atomic.Int64
	// waiting holds a chan answer for each job's id.
	waiting sync.Map
	// ended is closed when no further answer can come, for the reason in err.
	ended chan struct{}
	err   error
}

func (c *channel) readAnswers(in *json.Decoder) {
	defer close(c.ended)
	for {
		var a answer
		if err := in.Decode(&a); err != nil {
			c.err = fmt.Errorf("the program that started the server no longer answers: %w", err)
			return
		}
		if waiter, found := c.waiting.LoadAndDelete(a.ID); found {
			waiter.(chan answer) <- a
		}
	}
}

func (c *channel) send(j job) error {
	line, err := plainjson.Marshal(j)
	if err != nil {
		return err
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	_, err = c.out.Write(append(line, '\n'))
	return err
}

// do sends a job and waits for its answer. After any error but errNotSent, the job may have been done, or may go on.
func (c *channel) do(ctx context.Context, j job) (answer, error) {
	j.ID = c.lastID.Add(1)
	answered := make(chan answer, 1)
	c.waiting.Store(j.ID, answered)
	defer c.waiting.Delete(j.ID)
	if err := c.send(j); err != nil {
		return answer{}, fmt.Errorf("%w: %w", errNotSent, err)
	}
	select {
	case a := <-answered:
		return a, nil
	case <-ctx.Done():
		_ = c.send(job{ID: j.ID, Cancel: true}) // A parent that has gone needs no telling.
		return answer{}, ctx.Err()
	case <-c.ended:
	}
	if len(answered) > 0 { // It was the parent's last word.
		return <-answered, nil
	}
	return answer{}, c.err
}
