package histories

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"math/big"
	"strconv"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
)

// This file says to the executor what needsOf says to the model.

const (
	blockedAbove = 3000
	// A caller may pass its own budget with the treasury's approval. Nobody may pass the shared one.
	ownBudget, sharedBudget = 2500, 5000
	window                  = 12 * time.Second
	expires                 = 5 * time.Minute
	// No grant's condition can be evaluated for this payee.
	unreadable = "nowhere"
)

func decode(arguments json.RawMessage) (p payment) {
	check(json.Unmarshal(arguments, &p))
	return p
}

func (w *world) tools() *registry.Registry {
	tools := registry.New()
	for _, name := range []string{"pay", "refund"} {
		check(registry.AddFunc(tools, registry.Spec{Name: name, Description: "Move money."},
			func(ctx context.Context, p payment) (string, error) {
				call := registry.CallFrom(ctx)
				w.journal.note(ran{call.ID, call.Tool, call.Caller, p})
				if p.Amount%7 == 0 {
					time.Sleep(3 * time.Second)
				}
				return "done", nil
			}))
	}
	return tools
}

func (w *world) options() executor.Options {
	when := func(holds func(payment) bool) func(registry.Call) bool {
		return func(call registry.Call) bool { return holds(decode(call.Arguments.JSON)) }
	}
	amount := func(call registry.Call) (*big.Rat, error) {
		return big.NewRat(int64(decode(call.Arguments.JSON).Amount), 1), nil
	}
	of := func(quorum int, who string) executor.Approvers {
		return executor.Approvers{Reviewers: []string{who}, Quorum: quorum}
	}
	inbox := &approval.Inbox{}
	if w.hasProgram {
		inbox.First = approval.Func(w.program)
	}
	return executor.Options{
		Port: inbox, Expires: expires, AnswerWithin: 2 * time.Second, Logger: slog.New(slog.DiscardHandler),
		Evaluate: evaluate, FindReviewer: w.findReviewer, Guards: []executor.Guard{{Arguments: block}},
		Confirms: []executor.Confirm{
			{When: when(func(p payment) bool { return p.Amount > 50 && p.Amount <= 100 })},
			{When: when(func(p payment) bool { return p.Amount > 100 }), Approvers: of(1, "finance")},
			{When: when(func(p payment) bool { return p.Amount > 1000 }), Approvers: of(2, "finance")},
			{When: when(func(p payment) bool { return p.To == "abroad" }), Approvers: of(1, "legal"), NoGrants: true},
		},
		Budgets: []executor.Budget{
			{Name: "own", Amount: amount, Max: big.NewRat(ownBudget, 1), Per: window, Over: new(of(1, "treasury"))},
			{Name: "shared", Amount: amount, Max: big.NewRat(sharedBudget, 1), Per: window, Shared: true},
		},
	}
}

func block(_ context.Context, call registry.Call) error {
	if decode(call.Arguments.JSON).Amount > blockedAbove {
		return executor.Block("Too much.")
	}
	return nil
}

// evaluate reads a condition that is the largest amount covered.
func evaluate(condition string, call registry.Call, _ *schema.Schema) (bool, error) {
	p := decode(call.Arguments.JSON)
	if p.To == unreadable {
		return true, errors.New("no such payee")
	}
	return p.Amount <= must(strconv.Atoi(condition)), nil
}

// program approves some requests and raises others, in the name of somebody who could.
func (w *world) program(_ context.Context, req approval.Request) (approval.Decision, error) {
	p, d := decode(req.Arguments), approval.Decision{Approved: true, DecidedBy: "ana", Groups: []string{"finance"}}
	vote := voted{call: req.CallID, by: person{id: "program"}, approves: true, saw: &p}
	switch p.Amount % 4 {
	case 0:
	case 1:
		vote.wrote = &payment{p.Amount * 10, p.To}
		d.EditedArguments = must(json.Marshal(vote.wrote))
	default:
		return approval.Decision{}, approval.ErrDeferred
	}
	w.journal.note(vote)
	return d, nil
}
