package histories

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/store"
)

// A visit is one message to a server. It travels in the context, to the guard, the store and the tool.
type visit struct {
	message
	link    *link
	errand  string
	resumed bool
	began   time.Time
	// call is the id under which the message last met the guard.
	call string
}

type visitKey struct{}

func visitOf(ctx context.Context) *visit { return ctx.Value(visitKey{}).(*visit) }

// steady is the caller that runs errands. No other agent makes its calls.
const steady = "steady"

var callers, runs = []string{"bot", "other"}, []string{"one", "two"}

// Most calls have one scope, so that grants and calls meet.
func anyScope(r *rand.Rand) scope {
	return scope{
		tool:   pick(r, "pay", "pay", "pay", "refund"),
		caller: pick(r, callers[0], callers[0], callers[0], callers[1]),
		run:    pick(r, "", "", "", "", "", "", runs[0], runs[1]),
	}
}

// Few payments are possible, so that identical calls meet too.
func anyPayment(r *rand.Rand) payment {
	return payment{
		Amount: pick(r, -900, 10, 50, 60, 60, 100, 100, 150, 150, 150, 400, 400, 1000, 1100, 1100, 3000) + r.IntN(3),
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
	requests := w.requests(store.Filter{All: r.IntN(3) == 0, Limit: 4})
	isOthers := func(c *store.Call) bool { return c.Caller == steady || decode(c.Arguments).To == probe }
	requests = slices.DeleteFunc(requests, isOthers)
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
	for range 1 + r.IntN(3) {
		reply, arrived := w.send(r, visit{message: m}, req)
		if arrived && isFinal(reply) {
			return
		}
		req.Resume = ""
		if arrived {
			req.Resume = pick(r, "", reply.Err.Resume)
		}
	}
}

func isFinal(reply executor.Reply) bool {
	return reply.Err == nil || !reply.Err.Kind.CallAgain() && reply.Err.Kind != executor.InternalError
}

// patience is how many tries a call may take once the world is calm. They outlast a freeze, and some leases.
const patience = 100

// runErrand makes a call that is like no other, as a careful agent does: again and again, until it has an outcome.
func (w *world) runErrand(r *rand.Rand) {
	m := message{scope{pick(r, "pay", "refund"), steady, ""}, anyPayment(r)}
	m.To = fmt.Sprint("payee ", r.Uint32())
	req := executor.Request{
		Tool: m.tool, Caller: m.caller, Arguments: must(json.Marshal(m.payment)), Invocation: pick(r, "", m.To),
	}
	usesTokens := r.IntN(2) == 0
	// A stubborn agent tries once more after an unknown outcome, which must not repeat the effect either.
	stubborn := r.IntN(2) == 0
	// An echoing agent never lets go of a token, and sends each a second time, as one that gave up too soon would.
	echoes := usesTokens && !stubborn
	began := time.Now()
	for wait, calmTries := 100*time.Millisecond, 0; calmTries < patience; wait = min(3*wait, expires) {
		reply, arrived := w.send(r, visit{message: m, errand: m.To}, req)
		isUnknown := arrived && reply.Err != nil && reply.Err.Kind == executor.OutcomeUnknown
		if isUnknown && stubborn {
			stubborn, req.Resume = false, ""
			continue
		}
		if arrived && isFinal(reply) {
			kind, text := describe(reply)
			w.journal.note(errandEnded{m.To, kind, text, time.Since(began), req.Invocation != ""})
			return
		}
		switch {
		case arrived && echoes && reply.Err.Resume != "":
			req.Resume = reply.Err.Resume
			echo, itsRandom := req, rand.New(rand.NewPCG(r.Uint64(), 0))
			w.acts.Go(func() { w.echo(itsRandom, m, echo, began) })
		case arrived && usesTokens && !echoes:
			req.Resume = reply.Err.Resume
		}
		if w.calm.Load() {
			wait = min(wait, 2*time.Second)
			calmTries++
		}
		pause(r, wait)
	}
	w.journal.note(errandEnded{errand: m.To, took: time.Since(began)})
}

// echo sends a message of an errand beside the errand's own. A denial must then hold for the whole errand.
func (w *world) echo(r *rand.Rand, m message, req executor.Request, errandBegan time.Time) {
	pause(r, answerWithin)
	reply, arrived := w.send(r, visit{message: m, errand: m.To}, req)
	if arrived && reply.Err != nil && reply.Err.Kind == executor.ApprovalDenied {
		kind, text := describe(reply)
		w.journal.note(errandEnded{m.To, kind, text, time.Since(errandBegan), req.Invocation != ""})
	}
}

// send reports whether the reply has reached the agent. One that has not must be ignored.
func (w *world) send(r *rand.Rand, v visit, req executor.Request) (_ executor.Reply, arrived bool) {
	s := w.anyServer(r)
	v.link, v.resumed, v.began = s.link, req.Resume != "", time.Now()
	reply := s.Serve(context.WithValue(context.Background(), visitKey{}, &v), req)
	arrived = !s.link.dead.Load() && (w.calm.Load() || r.IntN(10) > 0)
	if reply.Written != nil {
		reply.Written(arrived)
	}
	if arrived {
		kind, text := describe(reply)
		w.journal.note(answered{reply.CallID, kind, text, v.began})
	}
	return reply, arrived
}

func describe(reply executor.Reply) (kind, text string) {
	if reply.Err != nil {
		return string(reply.Err.Kind), reply.Err.Message
	}
	return "ok", reply.Result.String()
}
