package calls_test

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"errors"
	"log/slog"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/internal/testkit/pgtest"
	"github.com/mcptools/mcp-tools/store"
	"github.com/mcptools/mcp-tools/store/sqlstore"
)

// The suite that every store passes.
var cases = []func(*testing.T, *site){
	approvedCallRunsOnce, stepsOutOfTurnAreRefused, firstDecisionWins, editsAreChecked, onlyTheInboxIsReviewed,
	aDeferredRequestIsNotAskedAgain, identicalCallsJoin, outcomeIsKeptUntilDelivered, openRequestsAreCapped,
	listAndGet, resumeIsForItsCaller, slowCallsAreAdopted, racingInvocationsEachGetARequest, oneInvocationTakesOver,
	anUnlaunchedStartIsUndone, watchHearsOthers, expiredRequestsCannotRun, hostileTextSurvives,
	anEmptyEditIsNone, aRetryJoinsUntilTheHandover,

	deadRunnerLeavesUnknown, deadAskerFreesTheRequest, liveWorkerKeepsItsLeases,

	quotasHoldUnderRaces, racingCallsCountOnceEach, leavingFailsNoOtherCall, refusalCountsNothing,
	startTakesQuotaOrLeavesApproval, rateWindowSlides,

	everyRequirementMustBeMet, racingVotesMakeOneQuorum, onePersonRacingCountsOnce, oneDenialEndsAQuorum,
	anEditVoidsTheVotes, racingEditsLeaveOne, anEditIsAskedAgainAtItsStart, aPortIsNobody, eventsOnlyGrow,

	racingCallsTakeExactlyAGrantsUses, racingStartsOfOneCallTakeOneUse, aGrantIsBoundToItsCalls,
	aGrantIsOneVote, anEndedGrantCoversNothing, revokingLosesNoUse, aRefusedCallTakesNoUse, aBadGrantIsNotStored,

	budgetsHoldUnderRaces, aBudgetIsExact, aBudgetsWindowSlides, aRefusedCallSpendsNothing,
	aBudgetIsTakenAtTheStart, anUndoneStartPaysOnce, budgetsAreShownInTheirOrder,

	decisionsAreLogged, logFilters, followingTheLogMissesNothing, largeLogsAreReadInParts, pruning,
	logPatterns, racingWritersMakeOneChain, noWriterCutsWhatAnotherKeeps,

	aResultIsKeptForItsOwner, theOldestResultsMakeRoom,
}

func TestMemory(t *testing.T) {
	for _, test := range cases {
		t.Run(nameOf(test), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := (*calls.Store)(store.Memory())
				test(t, newSite(t, func() *calls.Store { return s }))
			})
		})
	}
}

func TestSQLite(t *testing.T) {
	t.Parallel()
	conform(t, func(t *testing.T) string { return filepath.Join(t.TempDir(), "state.db") })
}

func TestPostgreSQL(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	admin := must(sql.Open("pgx", server.URL))
	defer admin.Close()
	// The store must not depend on the default being PostgreSQL's own.
	must(admin.Exec("ALTER DATABASE postgres SET default_transaction_isolation = 'repeatable read'"))
	conform(t, func(*testing.T) string {
		schema := "s" + strings.ToLower(rand.Text())
		must(admin.Exec("CREATE SCHEMA " + schema))
		return server.URL + "&search_path=" + schema
	})
}

func conform(t *testing.T, newLocation func(*testing.T) string) {
	for _, test := range cases {
		t.Run(nameOf(test), func(t *testing.T) {
			location := newLocation(t)
			test(t, newSite(t, func() *calls.Store {
				s := must(sqlstore.Open(t.Context(), location))
				t.Cleanup(func() { check(t, s.Close()) })
				return (*calls.Store)(s)
			}))
		})
	}
}

func nameOf(test any) string {
	return filepath.Ext(runtime.FuncForPC(reflect.ValueOf(test).Pointer()).Name())[1:]
}

// A site is one store, with a reviewer's connection to it and a worker.
type site struct {
	*calls.Store
	w       *calls.Worker
	t       *testing.T
	connect func() *calls.Store
}

var ctx = context.Background()

func newSite(t *testing.T, connect func() *calls.Store) *site {
	s := &site{Store: connect(), t: t, connect: connect}
	s.w = s.worker()
	return s
}

// worker returns a worker with connections of its own, as another process has.
func (s *site) worker() *calls.Worker {
	w := calls.NewWorker(s.connect(), slog.New(slog.DiscardHandler))
	s.t.Cleanup(w.Close)
	return w
}

// race runs f n times at once, on three workers, and returns how often it succeeded.
func (s *site) race(n int, f func(i int, w *calls.Worker) bool) (wins int) {
	workers := []*calls.Worker{s.w, s.worker(), s.worker()}
	var mu sync.Mutex
	var wg sync.WaitGroup
	for i := range n {
		wg.Go(func() {
			if f(i, workers[i%len(workers)]) {
				mu.Lock()
				defer mu.Unlock()
				wins++
			}
		})
	}
	wg.Wait()
	return wins
}

// proposal describes a call. Those with the same key are identical.
func proposal(key string) calls.Proposal {
	return calls.Proposal{
		Request: approval.Request{
			ID: rand.Text(), CallID: rand.Text(), RunID: "run", Caller: "bot", Tool: "pay",
			Arguments: json.RawMessage(`{"amount":5}`),
			Schema: json.RawMessage(`{"type":"object",` +
				`"properties":{"amount":{"type":"number"}},"required":["amount"]}`),
		},
		Identity: calls.Identity{Name: "billing", Arguments: key},
		Reviewed: true, Inbox: true, Keep: time.Hour,
	}
}

var (
	yes  = approval.Decision{Approved: true, DecidedBy: "finance"}
	no   = approval.Decision{Reason: "not today", DecidedBy: "audit"}
	paid = calls.Outcome{Kind: calls.OK}
)

// forPort describes a call that a port decides, not people.
func forPort(key string) calls.Proposal {
	p := proposal(key)
	p.Inbox = false
	return p
}

// slow describes a call that needs no approval.
func slow(key string) calls.Proposal {
	p := proposal(key)
	p.Reviewed, p.Inbox = false, false
	return p
}

// open makes a call, and does not wait for it.
func (s *site) open(p calls.Proposal) *calls.Call {
	c := must(s.w.Open(ctx, p, calls.Start{}))
	check(s.t, s.w.Leave(ctx, c.ID, p.Invocation, calls.GivesUp))
	return c
}

// in returns a new call that has been taken as far as state.
func (s *site) in(state calls.State, key string) *calls.Call {
	c := s.open(proposal(key))
	switch state {
	case calls.Denied:
		return must(s.review(ctx, c.ID, no))
	case calls.Revoked:
		return must(s.Revoke(ctx, c.ID, "ops"))
	}
	if c.State != state {
		c = must(s.review(ctx, c.ID, yes))
	}
	if c.State != state {
		c = must(s.w.Start(ctx, c.ID, calls.Start{}))
	}
	if c.State != state {
		check(s.t, s.w.Finish(ctx, c, paid))
	}
	return s.want(c.ID, state)
}

func (s *site) review(ctx context.Context, id string, d approval.Decision) (*calls.Call, error) {
	return s.Review(ctx, id, d, calls.Checks{})
}

// want returns the stored call, which must be in the given state.
func (s *site) want(id string, state calls.State) *calls.Call {
	s.t.Helper()
	c := must(s.Get(ctx, id))
	equal(s.t, "state", c.State, state)
	return c
}

func (s *site) outcomes(f calls.LogFilter) string {
	var outcomes []string
	for _, e := range must(s.Log(ctx, f)) {
		outcomes = append(outcomes, e.Outcome)
	}
	return strings.Join(outcomes, " ")
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s = %+v, want %+v", what, got, want)
	}
}

func is(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("error = %v, want %v", err, want)
	}
}

func as[E error](t *testing.T, err error) E {
	t.Helper()
	e, ok := errors.AsType[E](err)
	if !ok {
		t.Errorf("error = %v, want a %T", err, e)
	}
	return e
}

func isA[E error](t *testing.T, err error) {
	t.Helper()
	_ = as[E](t, err)
}

func errorOf[T any](_ T, err error) error { return err }
