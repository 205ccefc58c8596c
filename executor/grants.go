package executor

import (
	"context"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/calls"
)

// liveGrants returns the grants that are bound to the call, whatever its arguments. If the store
// cannot say, there are none, and people are asked.
func (c *call) liveGrants(ctx context.Context) []calls.Grant {
	step, cancel := context.WithTimeout(ctx, briefStep)
	defer cancel()
	caller := calls.Identity{Name: c.catalog.Name, Tool: c.Tool, Caller: c.Caller, Run: c.req.RunID}
	grants, _ := c.e.worker.LiveGrants(step, caller, c.plan.validity)
	return grants
}

// covering returns those of the grants whose granters are still reviewers, and whose conditions
// hold for the prepared call.
func (c *call) covering(ctx context.Context, grants []calls.Grant) []calls.Grant {
	var covering []calls.Grant
	for _, g := range grants {
		granter, whyEnd := c.catalog.findGranter(g)
		if whyEnd != "" {
			c.e.endGrant(ctx, g, whyEnd)
			continue
		}
		if c.meets(g) {
			g.Granter = granter
			covering = append(covering, g)
		}
	}
	return covering
}

func (c *call) meets(g calls.Grant) bool {
	if g.When == "" || c.catalog.Evaluate == nil {
		return g.When == ""
	}
	holds := false
	err := protect(func() (err error) {
		holds, err = c.catalog.Evaluate(g.When, c.Call, c.plan.Input)
		return err
	})
	if err != nil {
		c.e.logger.Warn("a grant's condition failed to evaluate, so it does not cover the call",
			"grant", g.ID, "call_id", c.ID, "error", c.clean(err.Error()))
	}
	return holds && err == nil
}

// findGranter returns the granter as they are known now, and why their grant must end, if it must.
func (c *catalog) findGranter(g calls.Grant) (now approval.Reviewer, whyEnd string) {
	if c.FindReviewer == nil {
		return g.Granter, ""
	}
	known := false // So it stays after a panic.
	_ = protect(func() error {
		now, known = c.FindReviewer(g.Granter)
		return nil
	})
	switch {
	case !known:
		return now, granterGone
	case !g.CouldBeMadeBy(now):
		return now, granterMoved
	}
	return now, ""
}

// Why a server ends a grant.
const (
	granterGone  = "its granter is no longer a reviewer"
	granterMoved = "its granter has left the group that it needs"
	toolChanged  = "its tool has changed"
)

// endOutdatedGrants ends the grants that were made under previous, and can cover nothing any more.
func (e *Executor) endOutdatedGrants(previous *catalog) {
	ctx, cancel := context.WithTimeout(e.graceOver, stepTimeout)
	defer cancel()
	grants, err := e.store.Grants(ctx, previous.Name, false)
	if err != nil {
		e.logger.Warn("cannot look for grants that should end", "error", err)
	}
	next := e.currentCatalog()
	for _, g := range grants {
		_, whyEnd := next.findGranter(g)
		switch {
		case !previous.plan(g.Tool).validity.CoversGrant(g): // It is another manifest's, of the same name.
		case !next.plan(g.Tool).validity.CoversGrant(g):
			e.endGrant(ctx, g, toolChanged)
		case whyEnd != "":
			e.endGrant(ctx, g, whyEnd)
		}
	}
}

func (e *Executor) endGrant(ctx context.Context, g calls.Grant, why string) {
	ctx, cancel := context.WithTimeout(ctx, briefStep)
	defer cancel()
	if _, err := e.store.RevokeGrant(ctx, g.ID, "", why); err != nil {
		e.logger.Warn("cannot end a grant, although "+why, "grant", g.ID, "error", err)
	}
}
