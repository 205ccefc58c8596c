package executor_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
	"github.com/mcptools/mcp-tools/store"
)

// A world is what a preview reads.
type world struct {
	state atomic.Value
	delay atomic.Int64
	reads atomic.Int32
}

func (w *world) previewTakes(d time.Duration) { w.delay.Store(int64(d)) }

// previewScenario has a rechecked preview of the world's state and the arguments.
func previewScenario(t *testing.T, name string, test func(*rig, *world)) {
	inboxScenario(t, name, func(_ *testing.T, r *rig) {
		w := &world{}
		w.state.Store("calm")
		r.Previews = []executor.Preview{{
			Recheck: true,
			Summary: func(c registry.Call) string { return "Pay\n" + string(c.Arguments.JSON) },
			Handler: func(ctx context.Context, args schema.Arguments) (registry.Result, error) {
				w.reads.Add(1)
				if w.state.Load() == "away" {
					return registry.Result{}, errors.New("no route")
				}
				shown := w.state.Load().(string) + " " + string(args.JSON)
				return registry.Text(shown), pause(ctx, time.Duration(w.delay.Load()))
			},
		}}
		test(r, w)
	})
}

func TestAPreview(t *testing.T) {
	previewScenario(t, "is made once, before anybody is told", func(r *rig, w *world) {
		told := make(chan approval.Request, 1)
		r.Port = &approval.Inbox{Notify: func(_ context.Context, req approval.Request) { told <- req }}
		r.Spec.Effect = func(c registry.Call) string { return "POST " + c.Tool }
		s := r.start()
		id := r.pending(s, pay(five))
		equal(r.t, "retry", r.pending(s, pay(five)), id)
		equal(r.t, "previews made", w.reads.Load(), 1)
		for _, req := range []approval.Request{<-told, r.latest().Request} {
			equal(r.t, "preview", *req.Preview,
				approval.Preview{Format: "text", Content: "calm " + five, Recheck: true})
			equal(r.t, "words", req.Summary+"; "+req.Effect, "Pay "+five+"; POST pay")
		}
	})
	previewScenario(t, "is not made for a call that nobody will see", func(r *rig, w *world) {
		r.Limits = []executor.Limit{{MaxCalls: 2}}
		r.Guards = []executor.Guard{{Arguments: func(_ context.Context, c registry.Call) error {
			return map[string]error{amount(9): executor.Block("No.")}[string(c.Arguments.JSON)]
		}}}
		s := r.start()
		r.vote(s, r.pending(s, pay(five)), allowing(cfo, approval.Allowance{}))
		r.call(s, pay(five))
		w.reads.Store(0)
		r.call(s, pay(amount(9))).fails(executor.GuardrailBlocked)
		r.call(s, pay(amount(6)))
		r.call(s, pay(amount(7))).fails(executor.RunLimitExceeded)
		r.ran(five, amount(6))
		equal(r.t, "previews made", w.reads.Load(), 0)
	})
	for state, says := range map[string]string{"away": "no route", "slow": "longer than 5s"} {
		previewScenario(t, "that is "+state+" is shown as failed, and can be decided", func(r *rig, w *world) {
			w.state.Store(state)
			w.previewTakes(time.Hour)
			s := r.start()
			r.review(r.pending(s, pay(five)), yes)
			contains(r.t, r.latest().Preview.Error, says)
			r.call(s, pay(five))
			r.ran(five)
		})
	}
	previewScenario(t, "is redacted, and then cut", func(r *rig, w *world) {
		r.Guards = []executor.Guard{{Redact: func(_,
			text string) string {
			return strings.ReplaceAll(text, "key", "*")
		}}}
		w.state.Store("key " + strings.Repeat("é", executor.MaxPreviewBytes))
		r.pending(r.start(), pay(five))
		p := r.latest().Preview
		fits := len(p.Content) <= executor.MaxPreviewBytes && strings.HasSuffix(p.Content, "é\n… [truncated]")
		equal(r.t, "preview", []any{p.Content[:4], p.Truncated, fits}, []any{"* é", true, true})
	})
	previewScenario(t, "that is a diff is masked line by line", func(r *rig, w *world) {
		key := regexp.MustCompile(`(?s)-----BEGIN.*?(END PRIVATE KEY-----|$)`)
		r.Guards = []executor.Guard{{Redact: func(_, text string) string { return key.ReplaceAllString(text, "*") }}}
		r.Previews[0].Format = approval.DiffFormat
		body, short := strings.Repeat("k3Y+", 16), strings.Repeat("k3Y+", 5)
		w.state.Store(" # " + body + "\n a2V5==\n+reboot\n+# -----BEGIN PRIVATE KEY-----\n+'" + short +
			"'\n+rm -r data\n")
		r.pending(r.start(), pay(five))
		equal(r.t, "preview", r.latest().Preview.Content,
			" # [redacted]\n [redacted]\n+reboot\n+# *\n+'[redacted]'\n+rm -r data\n "+five)
	})
	previewScenario(t, "is not announced if an argument is masked", func(r *rig, _ *world) {
		told := make(chan approval.Request, 1)
		r.Port = &approval.Inbox{Notify: func(_ context.Context, req approval.Request) { told <- req }}
		r.Spec.Effect = func(c registry.Call) string { return string(c.Arguments.JSON) }
		r.Guards = []executor.Guard{{Redact: func(field, text string) string {
			return cmp.Or(map[string]string{"to": "*"}[field], text)
		}}}
		r.pending(r.start(), pay(`{"amount":5,"to":"hunter2"}`))
		notice, _ := json.Marshal(<-told)
		equal(r.t, "the notice has the secret", strings.Contains(string(notice), "hunter2"), false)
		contains(r.t, r.latest().Effect, "hunter2")
	})
	previewScenario(t, "of rows stays a table when it is cut", func(r *rig, _ *world) {
		r.Previews[0].Format = approval.TableFormat
		r.Previews[0].Handler = func(context.Context, schema.Arguments) (registry.Result, error) {
			return registry.JSON(make([]struct{ N int }, 100_000))
		}
		r.pending(r.start(), pay(five))
		p := r.latest().Preview
		equal(r.t, "preview", []any{p.Format, p.Truncated, json.Valid([]byte(p.Content))},
			[]any{approval.TableFormat, true, true})
	})
	for with, says := range map[string]string{"": "not read-only", "dry": `no argument "dry"`} {
		previewScenario(t, "never runs a tool that would write: "+says, func(r *rig, _ *world) {
			r.Previews = []executor.Preview{{Tool: "pay"}}
			if with != "" {
				r.Previews[0].With = map[string]json.RawMessage{with: []byte("true")}
			}
			r.pending(r.start(), pay(five))
			contains(r.t, r.latest().Preview.Error, says)
			r.ran()
		})
	}
	previewScenario(t, "by a tool has its own arguments over the model's", func(r *rig, _ *world) {
		r.Previews = []executor.Preview{{Tool: "pay", With: map[string]json.RawMessage{"to": []byte(`"nobody"`)}}}
		r.pending(r.start(), pay(`{"amount":5,"to":"acme"}`))
		equal(r.t, "preview", *r.latest().Preview,
			approval.Preview{Format: "json", Content: `{"amount":5,"to":"nobody"}`})
	})
}

func TestARecheck(t *testing.T) {
	previewScenario(t, "sees the effect of a call that was approved at the same time", func(r *rig, w *world) {
		r.Spec.Handler = func(ctx context.Context, args schema.Arguments) (registry.Result, error) {
			time.Sleep(time.Second)
			w.state.Store("paid")
			return r.handle(ctx, args)
		}
		s := r.start()
		r.review(r.pending(s, pay(five)), yes)
		r.review(r.pending(s, pay(amount(6))), yes)
		go r.call(s, pay(five))
		synctest.Wait()
		r.pending(s, pay(amount(6)))
		r.ran(five)
		contains(r.t, r.latest().Preview.Content, "paid")
	})
	for _, change := range [][2]string{{"calm", "stormy"}, {"calm", "away"}, {"away", "calm"}} {
		previewScenario(t, "from "+change[0]+" to "+change[1]+" asks anew", func(r *rig, w *world) {
			w.state.Store(change[0])
			s := r.start()
			stale := r.pending(s, pay(five))
			r.vote(s, stale, allowing(cfo, approval.Allowance{})) // Not even its grant stands in.
			w.state.Store(change[1])
			fresh := r.pending(s, executor.Request{Tool: "pay", Resume: stale})
			r.ran()
			equal(r.t, "replaces", r.latest().Replaces, stale)
			equal(r.t, "shows the storm", strings.Contains(r.latest().Preview.Content, "stormy"), change[1] == "stormy")
			equal(r.t, "the old token", r.pending(s, executor.Request{Tool: "pay", Resume: stale}), fresh)
			equal(r.t, "retry", r.pending(s, pay(five)), fresh)
			r.review(fresh, yes)
			r.call(s, pay(five))
			r.ran(five)
			equal(r.t, "the old token's error", r.call(s, executor.Request{Tool: "pay", Resume: stale}).err, nil)
			r.ran(five)
		})
	}
	for _, direct := range []bool{false, true} {
		edit := func(r *rig, s server, id string) {
			if direct {
				r.review(id, editing(cfo, amount(4)))
			} else {
				r.vote(s, id, editing(cfo, amount(4)))
			}
		}
		previewScenario(t, "lets an edit run with a preview of its own", func(r *rig, _ *world) {
			s := r.start()
			edit(r, s, r.pending(s, pay(five)))
			equal(r.t, "has a preview at once", r.latest().Preview != nil, !direct)
			r.call(s, pay(five))
			r.ran(amount(4))
			equal(r.t, "view", r.latest().Summary+"; "+r.latest().Preview.Content, "Pay "+amount(4)+"; calm "+amount(4))
		})
		previewScenario(t, "holds an edit to what its editor saw", func(r *rig, w *world) {
			s := r.start()
			stale := r.pending(s, pay(five))
			w.state.Store("stormy")
			edit(r, s, stale)
			r.pending(s, pay(five))
			r.ran()
			equal(r.t, "preview", r.latest().Preview.Content, "stormy "+five)
		})
	}
	previewScenario(t, "that would outlast the answer keeps the approval", func(r *rig, w *world) {
		w.previewTakes(3 * time.Second)
		s := r.start()
		waiting := r.begin(r.t.Context(), s, pay(five))
		time.Sleep(7 * time.Second)
		synctest.Wait()
		r.review(r.latest().ID, yes)
		(<-waiting).fails(executor.ApprovalPending).within(9 * time.Second)
		equal(r.t, "state", r.latest().State, store.Approved)
		r.call(s, pay(five))
		r.ran(five)
	})
	previewScenario(t, "that never holds does not ask a port for ever", func(r *rig, w *world) {
		r.Port = approval.Func(func(context.Context, approval.Request) (approval.Decision, error) {
			w.state.Store(w.state.Load().(string) + "er")
			return yes, nil
		})
		r.call(r.start(), pay(five)).fails(executor.ApprovalDenied, "void")
		equal(r.t, "requests", len(r.requests()), 2)
		r.ran()
	})
}
