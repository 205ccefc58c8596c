package executor

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mcptools/mcp-tools/internal/calls"
)

// This file keeps an approval to the world that its reviewer saw.

// showEdit stores the view of an edit, for whoever made it may have had no tools.
func (w *wait) showEdit(ctx context.Context, c *call) {
	view, err := c.view(ctx)
	if err != nil {
		w.failForLackOfTime(ctx)
		return
	}
	step, cancel := c.stepContext(ctx)
	defer cancel()
	shown, err := c.e.worker.ShowEdit(step, w.stored.ID, w.stored.Edits, view)
	w.tookStep(ctx, shown, err)
}

// recheck reports whether the previews on which the stored call was approved are still true. If one is
// not, the request becomes void.
func (w *wait) recheck(ctx context.Context, c *call) bool {
	bindings := w.stored.Bindings()
	if len(bindings) == 0 {
		return true
	}
	if !w.takeRecheckTurn(ctx) {
		return false
	}
	digests := make([]string, len(bindings))
	var group errgroup.Group
	for i, binding := range bindings {
		group.Go(func() (err error) {
			digests[i], err = c.previewDigestFor(ctx, binding)
			return err
		})
	}
	if group.Wait() != nil {
		w.failForLackOfTime(ctx)
		return false
	}
	for i, binding := range bindings {
		if digests[i] != binding.Digest {
			w.void(ctx, c)
			return false
		}
	}
	return c.maySpendApproval() // That may have changed meanwhile.
}

// maxRecheckTurn is the longest that one running tool keeps other approved calls from their rechecks.
const maxRecheckTurn = 5 * time.Second

// takeRecheckTurn keeps calls that are approved together from all being checked before any has had its effect.
func (w *wait) takeRecheckTurn(ctx context.Context) bool {
	waiting, cancel := w.call.stepContext(ctx)
	defer cancel()
	select {
	case w.call.e.recheckTurn <- struct{}{}:
		w.hasRecheckTurn = true
	case <-waiting.Done():
		w.failForLackOfTime(ctx)
	}
	return w.hasRecheckTurn
}

func (w *wait) endRecheckTurn() {
	if w.hasRecheckTurn {
		w.hasRecheckTurn = false
		<-w.call.e.recheckTurn
	}
}

func (w *wait) passRecheckTurnTo(x *execution) {
	if !w.hasRecheckTurn {
		return
	}
	w.hasRecheckTurn = false
	go func() {
		select {
		case <-x.finished:
		case <-time.After(maxRecheckTurn):
		}
		<-x.call.e.recheckTurn
	}()
}

// previewDigestFor returns nothing if a reload has taken the preview away.
func (c *call) previewDigestFor(ctx context.Context, binding calls.Binding) (string, error) {
	if !c.plan.preview.isMade() {
		return "", nil
	}
	seen := *c
	arguments, err := c.plan.Input.PrepareContext(ctx, binding.Arguments)
	if err != nil {
		return "", nil
	}
	seen.Arguments = arguments
	preview, err := seen.makePreview(ctx)
	return previewDigest(preview), err
}

// failForLackOfTime answers a caller for whom a preview could not be done in time. The next request has more.
func (w *wait) failForLackOfTime(ctx context.Context) {
	c := w.call
	switch {
	case ctx.Err() != nil:
		w.fail(c.cancelled())
	case w.stored != nil:
		w.fail(c.callAgain(w.stored))
	default:
		err := newError(ApprovalPending, "%s needs approval, and has not run. "+
			"Call it again with the same arguments to ask for that.", c.Tool)
		err.GivenUp = c.outOfTime()
		w.fail(err)
	}
}
