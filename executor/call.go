package executor

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"sync"
	"time"

	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/registry"
)

// A call is a request for a tool of one catalog, as the stages of one turn see it.
type call struct {
	// Call gets its Arguments from the prepare stage.
	registry.Call
	// unprepared are the arguments of this turn: the model's, or those that were approved.
	unprepared json.RawMessage
	// limitedRun is the run whose limits the call counts against: that of the caller who waits.
	limitedRun string
	// replaces is the void request that this call asks again, if any.
	replaces *calls.Call

	e        *Executor
	catalog  *catalog
	plan     *plan
	req      Request
	received time.Time
	// work is what a shutdown waits for on this request's behalf.
	work *sync.WaitGroup
	// progress is nil if the caller wants no reports.
	progress *progressReporter
}

func newCall(e *Executor, catalog *catalog, req Request, work *sync.WaitGroup) *call {
	c := &call{e: e, catalog: catalog, plan: catalog.plan(req.Tool), req: req, unprepared: req.Arguments, work: work}
	c.received = req.Received
	if c.received.IsZero() {
		c.received = time.Now()
	}
	c.limitedRun = cmp.Or(req.RunID, req.Session)
	if c.limitedRun == "" {
		c.limitedRun = c.received.UTC().Format("hour-2006-01-02T15")
	}
	c.Call = registry.Call{
		ID: newID(), Tool: req.Tool, Caller: cmp.Or(req.Caller, "local"), RunID: c.limitedRun,
		Agent: req.Agent, Invocation: req.Invocation,
	}
	c.ReadOnly = !c.plan.missing && c.plan.ReadOnly
	if req.Progress != nil {
		c.progress = &progressReporter{report: req.Progress}
	}
	return c
}

// privateRun reports whether the call's run ends with its connection.
func (c *call) privateRun() bool { return c.req.RunID == "" && c.req.Session != "" }

// answerBy returns when the caller must be answered, or zero if it waits for the outcome.
func (c *call) answerBy() time.Time {
	if c.catalog.AnswerWithin < 0 {
		return c.req.GiveUpAt
	}
	latest := c.received.Add(c.catalog.AnswerWithin)
	if c.req.GiveUpAt.IsZero() || latest.Before(c.req.GiveUpAt) {
		return latest
	}
	return c.req.GiveUpAt
}

func (c *call) outOfTime() bool {
	return !c.req.GiveUpAt.IsZero() && !time.Now().Before(c.req.GiveUpAt)
}

// stepContext bounds validation or a step in the store, so that neither can hold
// the answer up for long.
func (c *call) stepContext(ctx context.Context) (context.Context, context.CancelFunc) {
	left := DefaultAnswerWithin
	if c.catalog.AnswerWithin >= 0 {
		left = max(briefStep, c.catalog.AnswerWithin-time.Since(c.received))
	}
	return context.WithTimeout(ctx, left)
}

func newID() string {
	var id [10]byte
	_, _ = rand.Read(id[:]) // It never fails.
	// A letter in the middle keeps a redactor from taking the id for a card number.
	id[5] |= 0xa0
	return hex.EncodeToString(id[:])
}
