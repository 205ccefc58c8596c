package executor

import (
	"context"

	"github.com/mcptools/mcp-tools/registry"
)

// Call takes one call through the pipeline. Any error is an [*Error].
func (e *Executor) Call(ctx context.Context, req Request) (registry.Result, error) {
	reply := e.Serve(ctx, req)
	if reply.Written != nil {
		reply.Written(true)
	}
	if reply.Err != nil {
		return registry.Result{}, reply.Err
	}
	return reply.Result, nil
}

// Serve is [Executor.Call] for a transport, which may yet fail to deliver the reply.
func (e *Executor) Serve(ctx context.Context, req Request) Reply {
	w := e.resolve(ctx, req)
	defer w.close()

	// A call that needs no approval takes one turn, as does one that a grant covers. Any other takes
	// two: the first ends by asking, and the second has the approved arguments, which may be an edit.
	for c := w.nextTurn(ctx); c != nil; c = w.nextTurn(ctx) {
		refusal := c.prepare(ctx)
		if refusal == nil {
			refusal = c.guard(ctx)
		}
		if refusal != nil {
			w.refuse(ctx, refusal)
			continue
		}
		needs := c.authorize()
		if !w.obtain(ctx, c, needs) {
			continue
		}
		if !w.reserve(ctx, c, needs) {
			continue
		}
		w.attach(c.invoke(ctx, c.filter))
	}

	reply := w.answer(ctx)
	w.record(ctx, reply)
	return reply
}

// resolve finds the request's tool in the catalog in force, and returns the request's wait. That is
// already over if there is no such tool, or the executor has closed, or a helper tool has answered.
func (e *Executor) resolve(ctx context.Context, req Request) *wait {
	w := &wait{}
	catalog, work := e.enter()
	w.call = newCall(e, catalog, req, work)
	c := w.call
	switch {
	case work == nil:
		w.fail(w.unreachable("the server is shutting down", nil))
	case c.plan.helper != "":
		w.help(ctx)
	case !c.mayUse(req.Tool):
		w.fail(c.unknownToolError())
	case req.Resume != "":
		// A call that exists needs no slot, and may have outlived its tool.
	case w.joinStartFromBeforeReload(ctx):
	case c.plan.missing:
		w.fail(c.unknownToolError())
	default:
		w.takeSlot()
	}
	return w
}
