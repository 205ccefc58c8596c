package web_test

import (
	"context"
	"fmt"
	"log/slog"
	"math/big"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/internal/calls/storage"
	"github.com/mcptools/mcp-tools/internal/plainjson"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
	"github.com/mcptools/mcp-tools/store"
)

func pageSaysWhatIsHeldAndWhatWasRefused(browser context.Context, t *testing.T) {
	f := setup(t)
	a := f.ask(invoice)
	a.leave()
	p := f.open(browser, a)
	p.see(bar, "Not decided yet. The agent is not waiting")
	p.click(bar, "Approve")
	p.see(bar, "must still pass the rules and limits")
	p.click(bar, "Revoke")
	p.see(bar, "Revoked by finance.")

	again := f.ask(invoice)
	p.goTo(again)
	p.see(again.card(), "An identical call was revoked")
	f.review(again.id, approval.Decision{DecidedBy: "audit"})
	p.see(bar, "Denied by audit.")
	again.answer()
	p.goTo(f.ask(invoice))
	p.see("article", "An identical call was denied")
}

// crash leaves a request that ana edited and approved, and whose server died while it ran.
func crash(t *testing.T, db storage.DB) (id string) {
	st := calls.New(db)
	w := calls.NewWorker(st, slog.New(slog.DiscardHandler))
	defer w.Close()
	id = "3f9a"
	request := approval.Request{ID: id, Tool: "crashed", Arguments: []byte(`{}`), Schema: []byte(invoiceSchema)}
	_, err := w.Open(t.Context(), calls.Proposal{
		Request: request, Identity: calls.Identity{Name: "billing"}, Reviewed: true, Inbox: true, Keep: time.Hour,
	}, calls.Start{})
	check(t, err)
	edit := approval.Decision{Approved: true, DecidedBy: "ana", Reason: "Less.", EditedArguments: []byte(invoice)}
	_, err = st.Review(t.Context(), id, edit, calls.Checks{})
	check(t, err)
	_, err = w.Start(t.Context(), id, calls.Start{Edits: 1})
	check(t, err)
	check(t, db.Renew(t.Context(), []string{id}, nil, -time.Second))
	return id
}

func pageClearsAnUnknownOutcome(browser context.Context, t *testing.T) {
	db := storage.NewMemory()
	f := setupOn(t, (*store.Store)(calls.New(db)), "billing")
	p := f.open(browser, agent{id: crash(t, db)})
	p.do(chromedp.EmulateViewport(320, 600))
	p.see(bar, "its effect may have happened")
	p.until(`[...document.querySelectorAll(".actions")].every((e) =>
		e.scrollWidth <= e.clientWidth && e.scrollHeight <= e.clientHeight)`)
	p.click("nav", "History")
	p.click("#history", "crashed")
	p.click(bar, "Clear")
	p.see(bar, "Unknown outcome cleared by finance.")
	p.see(".timeline li:nth-child(3)", "Approved by ana", "Less.")
	p.click("nav", "History")
	p.see("#history", "edited by ana, approved by ana, cleared by finance")
}

func pageShowsDamageAndTwins(browser context.Context, t *testing.T) {
	db := storage.NewMemory()
	f := setupOn(t, (*store.Store)(calls.New(db)), "billing")
	damaged := f.ask(`{"customer":"globex","amount":1}`)
	damaged.leave()
	damaged.answer()
	check(t, db.Write(t.Context(), false, func(tx storage.Tx) error {
		rows, err := tx.Calls(storage.Query{IDs: []string{damaged.id}})
		check(t, err)
		rows[0].Body = []byte("{")
		return tx.PutCall(rows[0])
	}))
	first := f.ask(invoice)
	p := f.open(browser, first)
	twin := invoiceRequest(invoice)
	twin.Invocation = "another"
	go f.exec.Serve(t.Context(), twin)
	p.see(first.card(), "each approval runs it again")

	p.goTo(damaged)
	p.see(bar, "damaged")
	p.click(bar, "Revoke")
	p.see(damaged.card(), "revoked")
	f.wantState(damaged.id, store.Revoked)
}

// previewing gives every call the same preview.
func previewing(format approval.PreviewFormat, content string) func(*executor.Options) {
	return func(o *executor.Options) {
		o.Previews = append(o.Previews, executor.Preview{
			Format: format, Recheck: true,
			Handler: func(context.Context, schema.Arguments) (registry.Result, error) {
				if format == approval.TableFormat {
					return registry.Result{JSON: []byte(content)}, nil
				}
				return registry.Text(content), nil
			},
		})
	}
}

func pageShowsADiff(browser context.Context, t *testing.T) {
	const diff = "--- a\n+++ a\n@@ -59,3 +59,2 @@\n-line 60 📦\n+line 6O 📦\n same\n--- not a header\n"
	f := setup(t, previewing(approval.DiffFormat, diff))
	p := f.open(browser, f.ask(invoice))
	p.see(".preview h3", "+1 −2", "checked again before it runs")
	got := p.eval(`[...document.querySelectorAll(".line:is(.added, .removed)")].map((line) =>
		[line.textContent, line.querySelector(".differs")?.textContent].join("|")).join("\n")`)
	if want := "59−line 60 📦|0\n59+line 6O 📦|O\n61−-- not a header|"; got != want {
		t.Errorf("the diff is\n%s\nwant\n%s", got, want)
	}
	order := p.eval(`[...document.querySelectorAll("h3")].map((e) => e.firstChild.data)`)
	if order != "Preview,Effect,Arguments,Timeline" {
		t.Errorf("the parts are %s", order)
	}
}

func pageFoldsLongValues(browser context.Context, t *testing.T) {
	f := setup(t)
	text := strings.Repeat("\tA line with ❤️ and 👩‍💻 in it.\n", 60_000)
	a := f.ask(fmt.Sprintf(`{"note":%s,"amount":1,"customer":"acme"}`, plainjson.Quote(text)))
	p := f.open(browser, a)
	p.see(a.card(), "Show more")
	p.until(`document.querySelector("article").offsetHeight < 1000 && !document.querySelector("mark")`)
	if first := p.eval(`document.querySelector("dt").textContent`); first != "customer" {
		t.Errorf("the first argument is %s", first)
	}
	p.click(a.card(), "Show more")
	p.until(`document.querySelector("article").offsetHeight > 20000`)
}

func pageShowsMarkupAsText(browser context.Context, t *testing.T) {
	const markup = `<img src=x onerror=document.title=1></textarea><b>bold</b>`
	f := setup(t, previewing(approval.TableFormat, `[{"`+markup+`":"\u202e"}]`))
	a := f.ask(`{"customer":"` + markup +
		`","amount":1,"note":"pay\u202e001\u200b\udb40\udc41","extra":{"<b>key</b>":1}}`)
	p := f.open(browser, a)
	inert := func(within string, texts ...string) {
		t.Helper()
		p.see(within, append(texts, markup)...)
		p.until(`!document.querySelector("main :is(img, b)") && !/\p{Cf}/u.test(document.body.textContent)`)
	}
	inert(a.card(), "<b>key</b>", `pay\u202e001\u200b\udb40\udc41`)
	inert(".preview", `\u202e`)
	inert(".list")

	p.click(bar, "Edit…")
	contains(t, p.eval(`document.querySelector("[name=note]").value`), `pay\u202e001`)
	p.click(bar, "Approve edited")
	a.answer()
	if f.request(a.id).Edited() {
		t.Error("an untouched edit changed the arguments")
	}
	p.see(bar, "It ran.")
	p.click("nav", "History")
	inert("#history")
	p.click("nav", "Log")
	p.do(chromedp.Click("#log summary"))
	inert("#log", "<b>key</b>")
}

func pageTellsOfANewRequest(browser context.Context, t *testing.T) {
	f := setup(t)
	f.ask(invoice)
	p := f.signIn(browser)
	p.until(`document.title === "(1) Approvals"`)
	// A headless browser has no desktop to show one on.
	p.eval(`window.told = [], window.Notification = class {
		static permission = "granted";
		static requestPermission = async () => "granted";
		constructor(title, { body }) { told.push(body); }
	}`)
	p.click(".list", "Notify me")
	p.see("#notify", "Notifying me")
	f.ask(`{"customer":"globex","amount":1}`)
	p.until(`document.title === "(2) Approvals" && told.join() === "send_invoice, asked by billing-bot"`)
}

func pageKeepsAChoiceThatIsSpeltOtherwise(browser context.Context, t *testing.T) {
	f := setup(t)
	a := f.ask(`{"customer":"acme","amount":1,"copies":3.0}`)
	p := f.open(browser, a)
	p.click(bar, "Edit…")
	p.retype("customer", "acme", "globex")
	p.click(bar, "Approve edited")
	contains(t, a.answer(), `"copies":3`, "globex")
}

func pageRefusesAVoteOnAnOlderBudget(browser context.Context, t *testing.T) {
	f := setup(t, func(o *executor.Options) {
		o.Budgets = []executor.Budget{{
			Name: "calls", Max: big.NewRat(1, 1), Per: time.Hour, Over: &executor.Approvers{},
			Amount: func(registry.Call) (*big.Rat, error) { return big.NewRat(1, 1), nil },
		}}
	})
	first, second := f.ask(invoice), f.ask(`{"customer":"globex","amount":1}`)
	p := f.open(browser, second)
	f.blind.Store(true)
	f.review(first.id, approval.Decision{Approved: true, DecidedBy: "cfo"})
	first.answer()
	f.review(second.id, approval.Decision{Approved: true, DecidedBy: "cfo"})
	<-f.asked
	p.click(bar, "Approve")
	p.see(bar, "has changed since you saw it")
	f.blind.Store(false)
	p.see(second.card(), "which is over")
	p.click(bar, "I have read it again")
	p.click(bar, "Approve")
	contains(t, second.answer(), "globex")
}
