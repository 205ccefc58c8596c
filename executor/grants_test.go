package executor_test

import (
	"context"
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/internal/calls/storage"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
	"github.com/mcptools/mcp-tools/store"
)

// grantScenario is financeScenario with grants whose condition is the largest amount that they cover.
func grantScenario(t *testing.T, name string, test func(*testing.T, *rig)) {
	financeScenario(t, name, func(t *testing.T, r *rig) {
		r.Evaluate = func(condition string, call registry.Call, _ *schema.Schema) (bool, error) {
			most, err := strconv.ParseInt(condition, 10, 64)
			return !above(most)(call), err
		}
		test(t, r)
	})
}

func allowing(d approval.Decision, allow approval.Allowance) approval.Decision {
	d.Allow = &allow
	return d
}

// grant approves a payment of 101 and its like.
func (r *rig) grant(s server, allow approval.Allowance) approval.Grant {
	r.t.Helper()
	r.vote(s, r.pending(s, pay(amount(101))), allowing(cfo, allow))
	r.call(s, pay(amount(101))).is(amount(101))
	return r.latestGrant()
}

func (r *rig) latestGrant() approval.Grant {
	r.t.Helper()
	synctest.Wait()
	grants, err := r.Store.Grants(r.t.Context(), store.GrantFilter{All: true})
	check(r.t, err)
	return grants[0]
}

func TestAGrant(t *testing.T) {
	grantScenario(t, "is bounded by its condition and its uses", func(t *testing.T, r *rig) {
		s := r.start()
		grant := r.grant(s, approval.Allowance{When: "500", Uses: 2})
		r.pending(s, pay(amount(501)))
		r.call(s, pay(amount(500))).is(amount(500))
		equal(t, "decision", *r.latest().Decision, approval.Decision{Approved: true, DecidedBy: "cfo", Grant: grant.ID})
		r.call(s, pay(amount(500))).is(amount(500))
		r.pending(s, pay(amount(500)))
		equal(t, "state", r.latestGrant().State, approval.GrantUsedUp)
	})
	grantScenario(t, "is bound to its caller, its run and its granter's own power", func(_ *testing.T, r *rig) {
		s := r.start()
		r.grant(s, approval.Allowance{})
		other, inRun := pay(amount(200)), pay(amount(200))
		other.Caller, inRun.RunID = "other", "run"
		r.pending(s, other)
		r.pending(s, inRun)
		r.pending(s, pay(amount(2001)))
		r.call(s, pay(amount(200))).is(amount(200))
	})
	grantScenario(t, "takes the requests that were waiting", func(t *testing.T, r *rig) {
		s := r.start()
		id := r.pending(s, pay(amount(101)))
		covered, beyond := r.begin(t.Context(), s, pay(amount(200))), r.begin(t.Context(), s, pay(amount(600)))
		r.vote(s, id, allowing(cfo, approval.Allowance{When: "500"}))
		(<-covered).is(amount(200))
		(<-beyond).fails(executor.ApprovalPending)
	})
	grantScenario(t, "comes after a program, and then nobody is told", func(t *testing.T, r *rig) {
		var told atomic.Int32
		r.Confirms[0].Approvers = executor.Approvers{}
		r.Port = &approval.Inbox{
			Notify: func(context.Context, approval.Request) { told.Add(1) },
			First: approval.Func(func(_ context.Context, req approval.Request) (approval.Decision, error) {
				if string(req.Arguments) == amount(666) {
					return approval.Decision{}, nil
				}
				return approval.Decision{}, approval.ErrDeferred
			}),
		}
		s := r.start()
		r.grant(s, approval.Allowance{})
		r.call(s, pay(amount(666))).fails(executor.ApprovalDenied)
		r.call(s, pay(amount(200))).is(amount(200))
		time.Sleep(time.Minute)
		equal(t, "told", told.Load(), 1)
	})
	grantScenario(t, "is not spent while draining, or for a caller who may have left", func(t *testing.T, r *rig) {
		s := r.start()
		r.grant(s, approval.Allowance{})
		gone := make(chan struct{})
		close(gone)
		doubtful := pay(amount(200))
		doubtful.StopWaiting = gone
		r.pending(s, doubtful)
		s.Drain()
		r.pending(s, pay(amount(300)))
		equal(t, "used", r.latestGrant().Used, 0)
	})
	grantScenario(t, "whose start was not confirmed runs once, for one use", func(t *testing.T, r *rig) {
		s := r.start()
		r.grant(s, approval.Allowance{})
		synctest.Wait()
		s.link.loseCommit = func(c storage.Call) (lose, saved bool) { return c.State == "running", true }
		r.call(s, pay(amount(200))).fails(executor.InternalError)
		synctest.Wait()
		s.link.loseCommit = nil
		r.call(s, pay(amount(200))).is(amount(200))
		r.ran(amount(101), amount(200))
		equal(t, "used", r.latestGrant().Used, 1)
	})
}

func TestAGrantStopsCovering(t *testing.T) {
	reloading := func(change func(*rig)) func(*rig, server) {
		return func(r *rig, s server) {
			change(r)
			r.reload(s)
		}
	}
	for name, c := range map[string]struct {
		happens func(*rig, server)
		state   approval.GrantState
	}{
		"after an hour": {func(*rig, server) { time.Sleep(time.Hour) }, approval.GrantExpired},
		"when it is revoked": {func(r *rig, _ server) {
			_, err := r.Store.RevokeGrant(r.t.Context(), r.latestGrant().ID, "desk")
			check(r.t, err)
		}, approval.GrantRevoked},
		"when the tool changes": {reloading(func(r *rig) { r.Spec.Destination = "new" }), approval.GrantRevoked},
		"when its granter is gone": {reloading(func(r *rig) {
			r.FindReviewer = func(who approval.Reviewer) (approval.Reviewer, bool) { return who, false }
		}), approval.GrantRevoked},
		"when its granter leaves the group": {reloading(func(r *rig) {
			r.FindReviewer = func(approval.Reviewer) (approval.Reviewer, bool) {
				return approvalBy("cfo").Reviewer(), true
			}
		}), approval.GrantRevoked},
		"when a rule takes none": {reloading(func(r *rig) { r.Confirms[0].NoGrants = true }), approval.GrantLive},
		"without an evaluator":   {reloading(func(r *rig) { r.Evaluate = nil }), approval.GrantLive},
		"when its condition fails": {reloading(func(r *rig) {
			r.Evaluate = func(string, registry.Call, *schema.Schema) (bool, error) { return true, errDisk }
		}), approval.GrantLive},
		"over a budget": {reloading(func(r *rig) { r.Budgets = budget(150, &finance) }), approval.GrantLive},
	} {
		grantScenario(t, name, func(t *testing.T, r *rig) {
			s := r.start()
			r.grant(s, approval.Allowance{When: "500"})
			c.happens(r, s)
			r.pending(s, pay(amount(200)))
			equal(t, "state", r.latestGrant().State, c.state)
			equal(t, "used", r.latestGrant().Used, 0)
		})
	}
}

func TestABadGrantDecidesNothing(t *testing.T) {
	for saying, allow := range map[string]approval.Allowance{
		"must hold":      {When: "100"},
		"cannot be used": {When: "many"},
		"no longer than": {For: 25 * time.Hour},
		"negative":       {Uses: -1},
	} {
		grantScenario(t, saying, func(_ *testing.T, r *rig) {
			s := r.start()
			r.voteFails(s, r.pending(s, pay(amount(101))), allowing(cfo, allow), store.ErrBadGrant, saying)
		})
	}
	grantScenario(t, "from a request that needs two", func(_ *testing.T, r *rig) {
		s := r.start()
		id := r.pending(s, pay(amount(4000)))
		r.vote(s, id, controller)
		r.voteFails(s, id, allowing(cfo, approval.Allowance{}), store.ErrBadGrant, "2 people")
	})
}
