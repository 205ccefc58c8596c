package executor

import (
	"context"
	"errors"

	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/internal/jsoncut"
	"github.com/mcptools/mcp-tools/registry"
)

// This file keeps the whole of a cut result in the store, and reads it back for [ReadResult].

// MaxKeptBytes is how much of one result [ReadResult] can give.
const MaxKeptBytes = 16 << 20

// maxReaders bounds the memory of reads, each of which holds a whole result.
const maxReaders = 4

// keep puts a redacted result in the store. It reports false if the rest of the result cannot be offered.
func (c *call) keep(ctx context.Context, r registry.Result) (keptResult, bool) {
	if !c.catalog.offers(ReadResult) || c.plan.maxResultBytes >= MaxKeptBytes {
		return keptResult{}, false
	}
	whole := calls.Result{CallID: c.ID, Tool: c.Tool, IsJSON: r.JSON != nil}
	if whole.IsJSON {
		var cuts []jsoncut.Cut
		whole.Body, cuts = jsoncut.Shorten(r.JSON, MaxKeptBytes)
		whole.Unfinished = r.Truncated || len(cuts) > 0
	} else {
		whole.Body = []byte(jsoncut.Prefix(r.Text, MaxKeptBytes))
		whole.Unfinished = r.Truncated || len(r.Text) > MaxKeptBytes
	}
	if len(whole.Body) == 0 {
		return keptResult{}, false
	}
	step, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	if err := c.e.store.KeepResult(step, c.owner(), whole); err != nil {
		c.e.logger.Warn("cannot keep a long result, so it is cut for good",
			"tool", c.Tool, "call_id", c.ID, "error", err)
		return keptResult{}, false
	}
	return keptResult(whole), true
}

// wholeOutcome returns the whole of a stored call's result, of which the outcome may be only the first part.
func (c *call) wholeOutcome(ctx context.Context, outcome registry.Result) (keptResult, bool) {
	step, cancel := c.stepContext(ctx)
	defer cancel()
	if !outcome.Truncated {
		return c.keep(step, outcome)
	}
	if !c.catalog.offers(ReadResult) {
		return keptResult{}, false
	}
	whole, err := c.e.store.Result(step, c.owner(), c.ID)
	return keptResult(whole), err == nil
}

// readResult answers with the part at offset of the caller's kept result.
func (w *wait) readResult(ctx context.Context, id string, offset int) {
	c := w.call
	w.takeSlot()
	if w.noRoom != nil {
		w.fail(w.noRoom)
		return
	}
	step, cancel := c.stepContext(ctx)
	defer cancel()
	var whole calls.Result
	var err error
	select {
	case c.e.readers <- struct{}{}:
		defer func() { <-c.e.readers }()
		whole, err = c.e.store.Result(step, c.owner(), id)
	case <-step.Done():
		err = step.Err()
	}
	kept := keptResult(whole)
	switch {
	case errors.Is(err, calls.ErrNotFound), err == nil && !c.mayUse(kept.Tool):
		w.fail(newError(ToolError, "No result with that id is kept for this caller and run. Check the id. "+
			"A result is kept for an hour at most; call its tool again only if that is safe to repeat."))
	case ctx.Err() != nil:
		w.fail(c.cancelled())
	case err != nil:
		w.fail(c.failure(InternalError, "cannot read the store just now; call again", err))
	case !kept.has(offset):
		w.fail(newError(ToolArgsInvalid, "The result has no offset %d. Give one that an answer named, or 0.", offset))
	case !c.catalog.isRedacted(kept):
		w.fail(newError(GuardrailBlocked, "The rest of this result is withheld, "+
			"because what must be redacted has changed since %s ran.", kept.Tool))
	default:
		w.end(Reply{Result: kept.part(offset, c.catalog.plan(kept.Tool).maxResultBytes, envelope{})})
	}
}

// isRedacted reports whether the catalog's redactions would leave a result as it is. It may have been kept
// under others. Redacting it again would move its offsets, so that a reader would miss a piece unawares.
func (c *catalog) isRedacted(kept keptResult) bool {
	p := c.plan(kept.Tool)
	if !p.redacts || c.redactedResults.Contains(kept.CallID) {
		return true
	}
	result := registry.Result{JSON: kept.Body}
	if !kept.IsJSON {
		result = registry.Text(string(kept.Body))
	}
	err := protect(func() (err error) {
		result, err = p.redactResult(result)
		return err
	})
	if err != nil || result.String() != string(kept.Body) {
		return false
	}
	c.redactedResults.Add(kept.CallID, struct{}{})
	return true
}
