package calls_test

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"testing"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/internal/calls/storage"
)

// spend takes from an hourly budget. An amount that is no number could not be worked out.
func spend(budget, amount, most string) []calls.Spend {
	s := calls.Spend{Key: budget, Name: budget, Window: time.Hour}
	s.Amount, _ = new(big.Rat).SetString(amount)
	s.Max, _ = new(big.Rat).SetString(most)
	return []calls.Spend{s}
}

// spendOr is spend for a budget that an approval lifts.
func spendOr(over approval.Requirement, budget, amount, most string) []calls.Spend {
	spends := spend(budget, amount, most)
	over.Rule, over.NoGrants = "over "+budget, true
	spends[0].Over = &over
	return spends
}

// spent returns what has been taken from an hourly budget.
func (s *site) spent(budget string) string {
	s.t.Helper()
	return as[*calls.BudgetError](s.t, s.w.Spend(ctx, nil, spend(budget, "unknown", "0"))).Use.Spent.String()
}

// Calls that need nothing, approved ones and granted ones all take from two budgets, named in either order.
func budgetsHoldUnderRaces(t *testing.T, s *site) {
	_, granted := s.grant(approval.Allowance{})
	var approved []string
	for i := range 10 {
		approved = append(approved, s.in(calls.Approved, fmt.Sprint("approved ", i)).ID)
	}
	started := s.race(30, func(i int, w *calls.Worker) bool {
		start := granted
		start.Spends = slices.Concat(spend("narrow", "0.3", "4"), spend("wide", "1", "100"))
		if i%2 == 0 {
			slices.Reverse(start.Spends)
		}
		var err error
		switch i / 10 {
		case 0:
			start.Grants = nil
			_, err = w.Start(ctx, approved[i], start)
		case 1:
			_, err = w.Open(ctx, proposal(fmt.Sprint(i)), start)
		default:
			err = w.Spend(ctx, nil, start.Spends)
		}
		if err != nil {
			isA[*calls.BudgetError](t, err)
		}
		return err == nil
	})
	equal(t, "calls started", started, 13)
	equal(t, "spent", []string{s.spent("narrow"), s.spent("wide")}, []string{"3.9", "13"})
}

func aBudgetIsExact(t *testing.T, s *site) {
	const most = "100000000000000000000.3"
	for _, amount := range []string{"1e20", "0.1", "0.2", "0"} {
		check(t, s.w.Spend(ctx, nil, spend("b", amount, most)))
	}
	isA[*calls.BudgetError](t, s.w.Spend(ctx, nil, spend("b", "1e-40", most)))
	equal(t, "spent", s.spent("b"), most)
}

func aBudgetsWindowSlides(t *testing.T, s *site) {
	const moment = 20 * time.Millisecond
	brief, hourly := spend("brief", "1", "1"), spend("hourly", "1", "1")
	brief[0].Window = moment
	check(t, s.w.Spend(ctx, nil, slices.Concat(brief, hourly)))
	time.Sleep(2 * moment)
	check(t, s.w.Spend(ctx, nil, brief))
	time.Sleep(2 * moment)
	check(t, s.Prune(ctx))
	equal(t, "rows kept past their window", s.spent("brief"), "0")
	check(t, s.w.Spend(ctx, nil, brief))
	isA[*calls.BudgetError](t, s.w.Spend(ctx, nil, hourly))
}

func aRefusedCallSpendsNothing(t *testing.T, s *site) {
	roomy, once := spend("roomy", "1", "9"), meter("run", 1, 0)
	isA[*calls.BudgetError](t, s.w.Spend(ctx, once, slices.Concat(roomy, spend("small", "2", "1"))))
	asks := spendOr(from(1, "finance"), "small", "2", "1")
	isA[*calls.OverBudgetError](t, s.w.Spend(ctx, once, slices.Concat(roomy, asks)))
	check(t, s.w.Take(ctx, once))
	isA[*calls.QuotaError](t, s.w.Spend(ctx, once, roomy))
	equal(t, "spent", []string{s.spent("roomy"), s.spent("small")}, []string{"0", "0"})
}

func aBudgetIsTakenAtTheStart(t *testing.T, s *site) {
	start := needing(from(1, "finance"))
	start.Spends = spendOr(from(1, "legal"), "b", "3", "5")
	first, second := must(s.w.Open(ctx, proposal("1"), start)).ID, must(s.w.Open(ctx, proposal("2"), start)).ID
	must(s.review(ctx, first, cfo))
	must(s.review(ctx, second, cfo))
	equal(t, "spent before any start", s.spent("b"), "0")

	must(s.w.Start(ctx, first, start))
	must(s.w.Start(ctx, second, start))
	equal(t, "shown", s.want(second, calls.Pending).Budgets,
		[]approval.BudgetUse{{Name: "b", Amount: "3", Spent: "3", Max: "5", PerSeconds: 3600, Over: true}})
	must(s.review(ctx, second, counsel))
	must(s.review(ctx, second, cfo))
	equal(t, "state", must(s.w.Start(ctx, second, start)).State, calls.Running)
	equal(t, "spent", s.spent("b"), "6")
}

func anUndoneStartPaysOnce(t *testing.T, s *site) {
	grant, start := s.grant(approval.Allowance{Uses: 1})
	start.Spends = spend("b", "3", "3")
	id := must(s.w.Open(ctx, proposal("k"), start)).ID
	check(t, s.w.UndoStart(ctx, id, start.ID))
	s.want(id, calls.Approved)
	_, err := s.w.Start(ctx, id, start) // It was made for a pending call, and so without a recheck.
	_, isLate := errors.AsType[*calls.StateError](err)
	equal(t, "an attempt with grants is refused", isLate, true)
	start.ID, start.Grants = "second", nil
	equal(t, "state", must(s.w.Start(ctx, id, start)).State, calls.Running)
	equal(t, "spent", s.spent("b"), "3")
	s.wantGrant(grant, approval.GrantUsedUp, 1)
}

func budgetsAreShownInTheirOrder(t *testing.T, s *site) {
	start := calls.Start{Spends: slices.Concat(spend("z", "1", "9"), spend("a", "1", "9"))}
	shown := s.want(must(s.w.Open(ctx, proposal("k"), start)).ID, calls.Pending).Budgets
	equal(t, "budgets", []string{shown[0].Name, shown[1].Name}, []string{"z", "a"})
}

// PostgreSQL shows a transaction what another has deleted since its last statement.
func TestPruningInTheMidstOfASpendMakesNoRoom(t *testing.T) {
	db := &prunedDB{DB: storage.NewMemory()}
	s := newSite(t, func() *calls.Store { return calls.New(db) })
	check(t, db.DB.Write(ctx, true, func(tx storage.Tx) error {
		now := time.Now()
		return tx.AddSpend("b", storage.Spend{Time: now, KeepUntil: now.Add(time.Hour), Before: "900", After: "901"})
	}))
	isA[*calls.BudgetError](t, s.w.Spend(ctx, nil, spend("b", "500", "10")))
}

// A prunedDB loses its spends once a transaction has read one.
type prunedDB struct{ storage.DB }

func (db *prunedDB) Write(ctx context.Context, durable bool, fn func(storage.Tx) error, _ ...storage.Query) error {
	return db.DB.Write(ctx, durable, func(tx storage.Tx) error { return fn(&prunedTx{Tx: tx}) })
}

type prunedTx struct {
	storage.Tx
	pruned bool
}

func (tx *prunedTx) FirstSpend(budget string, after time.Time) (storage.Spend, error) {
	return tx.unlessPruned(tx.Tx.FirstSpend(budget, after))
}

func (tx *prunedTx) LastSpend(budget string) (storage.Spend, error) {
	return tx.unlessPruned(tx.Tx.LastSpend(budget))
}

func (tx *prunedTx) unlessPruned(s storage.Spend, err error) (storage.Spend, error) {
	if tx.pruned {
		return storage.Spend{}, err
	}
	tx.pruned = true
	return s, err
}
