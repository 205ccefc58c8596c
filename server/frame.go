package server

import (
	"bytes"
	"context"
	"encoding/json"
	"strconv"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// The limits on a request.
const (
	maxRequestBytes = 4 << 20
	maxRequestDepth = 64
	maxBatchSize    = 100
)

// A frame is one HTTP body or one line of stdio, from its first byte until its
// answer has been written. It holds the request to the limits and to the budget.
//
// The SDK copies what it decodes many times over, so of a large request it is given
// only the outline, and the arguments go from here to the executor. Of a request
// that is too large, or for which there is no room, only the outline is kept. That
// is enough to serve a resume, and to address a refusal: a client that is not told
// the id waits in vain, and some clients write the id last.
type frame struct {
	budget *budget
	caller string
	// announced is the size that the client has announced, if it is above zero.
	announced int

	data    []byte
	size    int
	outline outline
	// dropped says that data was given up.
	dropped bool
	// received is when the last byte arrived.
	received time.Time

	// mu is for the calls of a batch, which share the frame.
	mu sync.Mutex
	// buffered and working are the bytes taken from the budget's buffers and from its work pool.
	buffered, working int
}

// Write adds to the request. It never fails.
func (f *frame) Write(p []byte) (int, error) {
	f.size += len(p)
	if !f.dropped && !f.grow() {
		f.outline.scan(f.data)
		f.dropped = true
		f.release()
	}
	if f.dropped {
		f.outline.scan(p)
	} else {
		f.data = append(f.data, p...)
	}
	return len(p), nil
}

// grow reports whether data can hold size bytes, and takes the room for that from
// the budget. It goes by what has arrived, since announcing a size costs a client nothing.
func (f *frame) grow() bool {
	if max(f.size, f.announced) > maxRequestBytes {
		return false
	}
	if f.size <= max(smallBytes, f.buffered) {
		return true
	}
	capacity := min(4*f.size, maxRequestBytes)
	if f.announced >= f.size {
		capacity = min(capacity, f.announced)
	}
	if !f.budget.buffers.tryTake(f.caller, capacity-f.buffered) {
		return false
	}
	f.buffered = capacity
	f.data = append(make([]byte, 0, capacity), f.data...)
	return true
}

// finish ends the request. It returns the text for the SDK, or else why the request is refused.
func (f *frame) finish() ([]byte, *jsonrpc.Error) {
	f.received = time.Now()
	if !f.dropped && needsScan(f.data) {
		f.outline.scan(f.data)
	}
	switch {
	case f.size > maxRequestBytes:
		return nil, invalidRequest("the request is larger than the limit of %d MiB; send less", maxRequestBytes>>20)
	case f.outline.deepest > maxRequestDepth:
		return nil, invalidRequest(
			"the request is nested deeper than the limit of %d levels; flatten it", maxRequestDepth)
	case f.outline.batchSize > maxBatchSize:
		return nil, invalidRequest("the batch has more than the limit of %d messages; split it", maxBatchSize)
	case !f.outlined():
		return f.data, nil
	case len(f.outline.text) > smallBytes:
		return nil, invalidRequest(
			"apart from a tool's arguments, the request is larger than the limit of %d KiB; send less", smallBytes>>10)
	case f.dropped:
		return f.outline.text, nil
	}
	for _, arguments := range f.outline.arguments {
		if !json.Valid(f.data[arguments.start:arguments.end]) {
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeParseError, Message: "the request's arguments are not JSON"}
		}
	}
	return f.outline.text, nil
}

// needsScan is false for most requests, which are plainly within every limit.
func needsScan(data []byte) bool {
	if len(data) > smallBytes {
		return true
	}
	containers := bytes.Count(data, []byte("{")) + bytes.Count(data, []byte("["))
	batch := bytes.HasPrefix(bytes.TrimLeft(data, "\uFEFF \t\r\n"), []byte("["))
	return batch || containers > maxRequestDepth
}

// outlined reports whether the SDK gets the outline in place of the request.
func (f *frame) outlined() bool { return f.dropped || f.size > smallBytes }

// id returns the id of a request that finish has refused, or nil if it has none.
func (f *frame) id() json.RawMessage {
	var top envelope
	if json.Unmarshal(f.outline.top, &top) != nil || !parseID(top.ID).IsValid() {
		return nil
	}
	return top.ID
}

// arguments returns a call's arguments, given what the SDK took for them. It
// reports false if the budget has no room to work on them, now or after a brief wait.
func (f *frame) arguments(ctx context.Context, decoded json.RawMessage) (json.RawMessage, bool) {
	if f.dropped {
		f.delayRefusal(ctx)
		return nil, false
	}
	if !f.takeWorkRoom(ctx) {
		return nil, false
	}
	if !f.outlined() {
		return decoded, true
	}
	index, err := strconv.Atoi(string(decoded))
	if err != nil || index < 0 || index >= len(f.outline.arguments) {
		return decoded, true // The call has no arguments, or spells their key with escapes.
	}
	arguments := f.outline.arguments[index]
	return bytes.TrimSpace(f.data[arguments.start:arguments.end:arguments.end]), true
}

// delayRefusal slows down a client that sends again at once. Reading refused requests
// would otherwise take the processor from the accepted ones, the more so the larger they are.
func (f *frame) delayRefusal(ctx context.Context) {
	delay := f.budget.maxWait() / maxRequestBytes * time.Duration(f.size)
	select {
	case <-time.After(time.Until(f.received.Add(delay))):
	case <-ctx.Done():
	}
}

// releaseArguments gives back the room of a call's arguments, unless other calls share it.
func (f *frame) releaseArguments() {
	if f.outline.batchSize == 0 {
		f.release()
	}
}

func (f *frame) takeWorkRoom(ctx context.Context) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.working > 0 {
		return true
	}
	work := f.budget.workPool(f.size)
	if !work.tryTake(f.caller, f.size) && !f.waitFor(ctx, work) {
		return false
	}
	f.working = f.size
	return true
}

func (f *frame) waitFor(ctx context.Context, work *pool) bool {
	// A small request is not counted while it arrives, but any number of them could wait here.
	if f.buffered == 0 {
		if !f.budget.buffers.tryTake(f.caller, f.size) {
			return false
		}
		f.buffered = f.size
	}
	ctx, cancel := context.WithDeadline(ctx, f.received.Add(f.budget.maxWait()))
	defer cancel()
	return work.take(ctx, f.caller, f.size)
}

// release gives back all that the frame has taken from the budget.
func (f *frame) release() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.budget.buffers.giveBack(f.caller, f.buffered)
	f.budget.workPool(f.size).giveBack(f.caller, f.working)
	// A tool that outlives its answer still reaches the frame, through its context.
	f.data, f.buffered, f.working = nil, 0, 0
}
