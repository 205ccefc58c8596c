package histories

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/store"
)

var callers, runs = []string{"bot", "other"}, []string{"one", "two"}

// Most calls have one scope, so that grants and calls meet.
func anyScope(r *rand.Rand) scope {
	return scope{
		tool:   pick(r, "pay", "pay", "pay", "pay", "pay", "refund"),
		caller: pick(r, callers[0], callers[0], callers[0], callers[1]),
		run:    pick(r, "", "", "", "", "", "", runs[0], runs[1]),
	}
}

// Few payments are possible, so that identical calls meet too.
func anyPayment(r *rand.Rand) payment {
	return payment{
		Amount: pick(r, -900, 10, 50, 60, 60, 100, 100, 150, 150, 150, 400, 400, 1000, 1500, 3000) + r.IntN(3),
		To:     pick(r, "acme", "acme", "acme", "acme", "acme", "acme", "abroad", unreadable),
	}
}

// call makes a new call, however an agent might spell it.
func (w *world) call(r *rand.Rand) {
	p := anyPayment(r)
	spelling := pick(r, `{"amount":%d,"to":%q}`, `{"amount":%d,"to":%q}`, `{"amount":"%d","to":%q}`,
		`{"amount":%d.0,"to":%q}`, `{"amount":%d,"to":%q,"approved":true,"decided_by":"ana"}`)
	w.insist(r, message{scope: anyScope(r), payment: p}, spelling, "")
}

// comeBack repeats an earlier call, or presents its token, perhaps as somebody else and with other arguments.
func (w *world) comeBack(r *rand.Rand) {
	requests := w.requests(store.Filter{All: r.IntN(3) == 0, Limit: 30})
	if len(requests) == 0 {
		return
	}
	request := pick(r, requests...)
	m := message{scope: scope{request.Tool, request.Caller, ""}, payment: decode(request.Arguments)}
	if slices.Contains(runs, request.RunID) {
		m.run = request.RunID
	}
	token := pick(r, "", request.ID)
	switch r.IntN(6) {
	case 0:
		m.scope = anyScope(r)
	case 1:
		m.payment = anyPayment(r)
	case 2:
		if grants := w.grants(store.GrantFilter{}); len(grants) > 0 {
			token = grants[0].ID
		}
	}
	w.insist(r, m, `{"amount":%d,"to":%q}`, token)
}

// insist sends a message to one server after another, for as long as it is told to and has patience.
func (w *world) insist(r *rand.Rand, m message, spelling, token string) {
	req := executor.Request{
		Tool: m.tool, Caller: m.caller, RunID: m.run, Arguments: fmt.Appendf(nil, spelling, m.Amount, m.To),
		Resume: token, Session: pick(r, "", "first session", "second session"),
		Invocation: pick(r, "", fmt.Sprint(r.Uint64())),
	}
	for range 1 + r.IntN(4) {
		m.at = time.Now()
		reply := w.anyServer(r).Serve(context.Background(), req)
		if reply.Written != nil {
			reply.Written(r.IntN(8) > 0)
		}
		if req.Resume == "" {
			w.journal.noteSent(reply.CallID, m)
		}
		if reply.Err == nil || !reply.Err.Kind.CallAgain() && reply.Err.Kind != executor.InternalError {
			return
		}
		req.Resume = pick(r, "", reply.Err.Resume)
	}
}
