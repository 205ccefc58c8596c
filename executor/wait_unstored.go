package executor

import (
	"context"
	"runtime"
	"time"
)

// awaitUnstored waits for the tool of a call that needed no approval. Such a call enters the store
// only if it is still running when the caller must be answered.
func (w *wait) awaitUnstored(ctx context.Context) {
	x := w.unstored
	// A quick tool ends within its first time slice, and then needs no timer.
	runtime.Gosched()
	if isClosed(x.finished) {
		w.end(x.reply)
		return
	}
	select {
	case <-x.finished:
		w.end(x.reply)
	case <-w.call.shutdownDeadline().Done():
		x.cancel()
		<-x.finished
		w.end(x.reply)
	case <-ctx.Done():
		x.cancel()
		w.fail(w.call.cancelled())
	case <-w.deadline():
		w.storeSlowCall(ctx)
	}
}

// shutdownDeadline ends when a shutdown stops waiting for the tool. In a private run
// that is soon, since no later call could collect the outcome.
func (c *call) shutdownDeadline() context.Context {
	if c.privateRun() {
		return c.e.graceOver
	}
	return c.e.aborted
}

// storeSlowCall puts the running call in the store, where the caller's retry will find it.
func (w *wait) storeSlowCall(ctx context.Context) {
	c, x := w.call, w.unstored
	c.e.hasStored.Store(true)
	step, cancel := c.stepContext(context.WithoutCancel(ctx))
	defer cancel()
	givenUp := c.outOfTime()
	proposal := c.proposal(needs{})
	proposal.LoggedArguments = c.loggedArguments()
	running, err := c.e.worker.Adopt(step, proposal, time.Since(c.received), c.leaving(givenUp))
	switch {
	case err == nil:
		x.supervise(c.shutdownDeadline(), running)
		answer := c.callAgain(running)
		answer.GivenUp = givenUp
		w.fail(answer)
	case isClosed(x.finished):
		w.end(x.reply)
	default:
		// No retry could join the call, so it must not go on unseen.
		x.cancel()
		unknown := c.unknownOutcomeError()
		unknown.cause = err
		w.fail(unknown)
	}
}
