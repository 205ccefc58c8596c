package histories

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math/big"
	"strconv"
	"sync"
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
	ownBudget, sharedBudget = 1200, 2500
	// A caller may start rate calls in a window, which is also that of the budgets.
	rate    = 4
	window  = 12 * time.Second
	expires = 5 * time.Minute
	// lease is as the manual states it.
	lease = 10 * time.Second
	// probe is the payee of a request that only reads the budgets.
	probe = "probe"
	// No grant's condition can be evaluated for this payee.
	unreadable = "nowhere"
)

func decode(arguments json.RawMessage) (p payment) {
	check(json.Unmarshal(arguments, &p))
	return p
}

var destinations = []string{"the old bank", "the new bank"}

// tools has a registry for each destination. All histories share them, since compiling schemas
// takes longer than playing.
var tools = sync.OnceValue(func() map[string]*registry.Registry {
	all := map[string]*registry.Registry{}
	for _, destination := range destinations {
		all[destination] = registry.New()
		for _, name := range []string{"pay", "refund"} {
			spec := registry.Spec{Name: name, Description: "Move money.", Destination: destination}
			check(registry.AddFunc(all[destination], spec, func(ctx context.Context, p payment) (string, error) {
				return pay(ctx, destination, p)
			}))
		}
	}
	return all
})

// pay has its effect a moment after it starts, unless its server has been killed by then.
func pay(ctx context.Context, destination string, p payment) (string, error) {
	call, l := registry.CallFrom(ctx), visitOf(ctx).link
	time.Sleep(max(0, l.frozenFor()) + 3*time.Millisecond)
	if l.dead.Load() {
		return "", errAway
	}
	l.world.journal.note(ran{call.ID, call.Tool, call.Caller, destination, p})
	if p.Amount%5 == 1 {
		time.Sleep(answerWithin + 50*time.Millisecond)
	}
	return "paid by " + call.ID, nil
}

// answerWithin is short, since waiting calls poll the store, and that would be most of a history's cost.
const answerWithin = 150 * time.Millisecond

func (w *world) options(destination string) executor.Options {
	guard := func(ctx context.Context, call registry.Call) error { return w.guard(ctx, destination, call) }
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
		inbox.First = approval.Func(w.decide)
	}
	return executor.Options{
		Port: inbox, Expires: expires, AnswerWithin: answerWithin, Logger: slog.New(slog.DiscardHandler),
		Evaluate: evaluate, FindReviewer: w.findReviewer, Guards: []executor.Guard{{Arguments: guard}},
		Log:      executor.LogOptions{Strict: true},
		Limits:   []executor.Limit{{Rate: rate, Per: window}},
		Previews: []executor.Preview{{Tools: []string{"refund"}, Handler: w.preview, Recheck: true}},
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

func (w *world) preview(ctx context.Context, _ schema.Arguments) (registry.Result, error) {
	shows := fmt.Sprint("balance ", w.balance.Load())
	w.journal.note(previewed{visitOf(ctx).call, shows})
	return registry.Text(shows), nil
}

// guard also tells the journal of each new call.
func (w *world) guard(ctx context.Context, destination string, call registry.Call) error {
	v := visitOf(ctx)
	v.call = call.ID
	a := asked{call.ID, v.message, destination, v.errand, v.resumed}
	if v.resumed {
		a.payment = decode(call.Arguments.JSON)
	}
	w.journal.noteIfNew(a)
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

var program = person{id: "program"}

// decide approves some requests and raises others, in the name of somebody who could.
func (w *world) decide(_ context.Context, req approval.Request) (approval.Decision, error) {
	p, d := decode(req.Arguments), approval.Decision{Approved: true, DecidedBy: "ana", Groups: []string{"finance"}}
	vote := voted{call: req.CallID, by: program, approves: true, saw: &p, shown: shownWith(req)}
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
