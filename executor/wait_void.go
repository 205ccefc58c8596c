package executor

import (
	"context"
	"fmt"

	"github.com/mcptools/mcp-tools/internal/calls"
)

// This file takes a wait from a request whose preview has changed to the one that replaces it.

// void ends the stored call, with its approval and its edit.
func (w *wait) void(ctx context.Context, c *call) {
	outcome := calls.Outcome{
		Kind: string(ApprovalDenied),
		Message: fmt.Sprintf("What %s would do has changed since request %s was shown, so its approval is void, "+
			"and nothing ran. Call it again if the call is still right.", c.Tool, w.stored.ID),
	}
	// A preview that differs every time must not have a port asked without end.
	toReplace := w.call.replaces == nil
	step, cancel := c.stepContext(ctx)
	defer cancel()
	voided, err := c.e.worker.Void(step, w.stored.ID, c.req.Invocation, outcome, toReplace)
	w.tookStep(ctx, voided, err)
}

// replacementTurn begins again with the arguments that the void request was made with. The caller goes on
// waiting for that request until it has another, and so keeps its token and its hold.
func (w *wait) replacementTurn(ctx context.Context) *call {
	step, cancel := w.call.stepContext(ctx)
	defer cancel()
	void, err := w.call.e.worker.WithPayload(step, w.stored)
	if err != nil {
		w.failOnStore(ctx, err)
		return nil
	}
	again := *w.call
	again.ID, again.unprepared, again.replaces = newID(), void.Arguments, void
	w.call = &again
	return w.call
}

// endVoid reports whether it has kept every message from replacing the void request. If not, the wait has its
// answer, or goes on with what another message has done.
func (w *wait) endVoid(ctx context.Context) bool {
	c := w.call
	step, cancel := c.stepContext(ctx)
	defer cancel()
	ended, err := c.e.worker.EndVoid(step, w.stored.ID, c.req.Invocation)
	if void := conflictingState(err); void != nil {
		c.ID = void.CallID
	}
	return w.tookStep(ctx, ended, err)
}

// refuseReplacement answers a replacement that must not be asked for. It is logged as a call of its own.
func (w *wait) refuseReplacement(ctx context.Context, why *Error) {
	if !w.endVoid(ctx) {
		return
	}
	w.stored, w.counted = nil, false
	w.fail(why)
}
