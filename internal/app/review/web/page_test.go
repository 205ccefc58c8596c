package web_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/internal/app/review/web"
	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/internal/calls/storage"
	"github.com/mcptools/mcp-tools/internal/testkit/pgtest"
	"github.com/mcptools/mcp-tools/store"
	"github.com/mcptools/mcp-tools/store/sqlstore"
)

func TestPage(t *testing.T) {
	browser := launch(t)
	for name, test := range map[string]func(context.Context, *testing.T){
		"approve":          pageApproves,
		"deny by keyboard": pageDeniesByKeyboard,
		"revoke":           pageRevokes,
		"unknown outcome":  pageClearsAnUnknownOutcome,
		"damage and twins": pageShowsDamageAndTwins,
		"quorum":           pageOffersOnlyWhatCounts,
		"edit":             pageEdits,
		"live updates":     pageMovesNothing,
		"markup":           pageShowsMarkupAsText,
		"sign in":          pageSignsIn,
		"proxy":            pageOutlivesItsServer,
		"store outage":     pageOutlivesItsStore,
		"call log":         pageReadsTheLog,
	} {
		t.Run(name, func(t *testing.T) { test(browser, t) })
	}
}

func pageApproves(browser context.Context, t *testing.T) {
	f := setup(t)
	a := f.ask(invoice)
	p := f.signIn(browser)
	for _, text := range []string{
		"send_invoice", "billing-bot", "acme", "Amount in USD.", "23 h 59 min left", "The agent is waiting",
	} {
		p.see(a.card(), text)
	}
	p.click(a.card(), "Approve")
	contains(t, a.answer(), invoice)
	p.see(a.card(), "Approved by finance. It ran.")

	p.see(f.ask(invoice).card(), "An identical call already ran")
	p.click("#inbox", "Clear finished")
	p.until(`document.querySelectorAll("article").length === 1`)
	p.click("nav", "History")
	p.see("#history-rows", "finance")
	p.click("#history-rows", "")
	p.see("dialog", "Result")
}

func pageOffersOnlyWhatCounts(browser context.Context, t *testing.T) {
	two := executor.Approvers{Reviewers: []string{"finance", "cfo"}, Quorum: 2, Message: "Two <b>people</b>."}
	f := setupOn(t, store.Memory(), "billing", executor.Confirm{Approvers: two})
	a := f.ask(invoice)
	p := f.signIn(browser)
	offered := func(label string) string {
		return js(`[...document.querySelectorAll(%s + " button")].some((e) => e.textContent.startsWith(%s) &&
			!e.disabled && e.checkVisibility({visibilityProperty: true}))`, a.card(), label)
	}
	p.see(a.card(), "Two <b>people</b>.")
	p.click(a.card(), "Approve")
	p.until("!" + offered("Approve") + " && " + offered("Deny"))
	f.wantState(a.id, store.Pending)
	f.review(a.id, approval.Decision{Approved: true, DecidedBy: "cfo"})
	contains(t, a.answer(), invoice)
	p.see(a.card(), "It ran.")
}

func pageDeniesByKeyboard(browser context.Context, t *testing.T) {
	f := setup(t)
	a := f.ask(invoice)
	p := f.signIn(browser)
	p.do(chromedp.KeyEvent("j" + strings.Repeat(kb.Tab, 4) + kb.Enter + "Paid already." + kb.Enter))
	contains(t, a.answer(), "approval-denied", "Paid already.")
	p.see(a.card(), "Denied by finance: Paid already.")
}

func pageRevokes(browser context.Context, t *testing.T) {
	f := setup(t)
	a := f.ask(invoice)
	a.leave()
	p := f.signIn(browser)
	p.see(a.card(), "The agent is not waiting")
	p.click(a.card(), "Approve")
	p.click(a.card(), "Revoke")
	p.see(a.card(), "Revoked by finance.")
	f.wantState(a.id, store.Revoked)
}

func pageClearsAnUnknownOutcome(browser context.Context, t *testing.T) {
	db := storage.NewMemory()
	f := setupOn(t, (*store.Store)(calls.New(db)), "billing")
	w := calls.NewWorker((*calls.Store)(f.store), slog.New(slog.DiscardHandler))
	defer w.Close()
	const id = "3f9a"
	request := approval.Request{ID: id, Tool: "send_invoice", Arguments: []byte(`{}`)}
	_, err := w.Open(t.Context(), calls.Proposal{
		Request: request, Identity: calls.Identity{Name: "billing"}, Reviewed: true, Keep: time.Hour,
	}, calls.Start{})
	check(t, err)
	p := f.signIn(browser)
	p.see("article", "approval port decides")
	p.see("article button:disabled", "Approve")

	check(t, w.Decide(t.Context(), id, approval.Decision{Approved: true}, nil))
	_, err = w.Start(t.Context(), id, calls.Start{})
	check(t, err)
	check(t, db.Renew(t.Context(), []string{id}, nil, -time.Second)) // As if its server had died.
	p.see("article", "its end was never recorded")
	p.click("article", "Clear")
	p.see("article", "Unknown outcome cleared by finance.")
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
	p := f.signIn(browser)
	p.see(first.card(), "acme")
	go f.exec.Serve(t.Context(), executor.Request{
		Tool: "send_invoice", Caller: "billing-bot", Arguments: []byte(invoice), Invocation: "another",
	})
	p.see(first.card(), "1 of 2 identical")

	p.see(damaged.card(), "damaged")
	p.click(damaged.card(), "Revoke")
	p.see(damaged.card(), "revoked")
	f.wantState(damaged.id, store.Revoked)
}

func pageEdits(browser context.Context, t *testing.T) {
	const extra = `"extra":{"z":9007199254740993,"2":1.10,"1":[1e30],"__proto__":"\\\"]"}`
	f := setup(t)
	a := f.ask(`{"customer":"acme","amount":120,` + extra + `}`)
	p := f.signIn(browser)
	p.see(a.card(), "z\n9007199254740993\n2\n1.10")
	p.click(a.card(), "Edit")

	p.retype("120", "12x")
	p.click(a.card(), "Approve edited")
	p.see(".problems", "This cannot be sent")
	p.retype("12x", "-5")
	p.click(a.card(), "Approve edited")
	p.see(".problems .path", "amount")
	f.wantState(a.id, store.Pending)

	p.retype("-5", "90.50")
	p.do(chromedp.KeyEvent(kb.Enter, chromedp.KeyModifiers(chromedp.ModifierCtrl)))
	contains(t, a.answer(), `"result":{"amount":90.50,"customer":"acme",`+extra+`}`)
	p.see(a.card(), "Approved with edited arguments by finance")
}

func pageMovesNothing(browser context.Context, t *testing.T) {
	for _, width := range []int64{1000, 360} {
		f := setup(t)
		denied := f.ask(invoice)
		left := f.ask(`{"customer":"globex","amount":1}`)
		edited := f.ask(`{"customer":"initech","amount":2}`)
		p := f.signIn(browser)
		p.do(chromedp.EmulateViewport(width, 900))
		p.click(edited.card(), "Edit")
		p.retype("initech", "half typ")
		const places = `JSON.stringify([...document.querySelectorAll(` +
			`"nav a, #clear, article:nth-child(-n+3) button")]` +
			`.map((e) => e.getBoundingClientRect()))`
		before := p.eval(places)

		f.review(denied.id, approval.Decision{DecidedBy: "audit", Reason: strings.Repeat("A long reason. ", 40)})
		left.leave()
		arrived := f.ask(`{"customer":"umbrella","amount":3}`)
		p.see(denied.card(), "Denied by audit")
		p.see(left.card(), "not waiting")
		p.see(arrived.card(), "umbrella")
		if after := p.eval(places); after != before {
			t.Errorf("at width %d, buttons moved from\n%s\nto\n%s", width, before, after)
		}
		p.until(`document.documentElement.scrollWidth <= innerWidth`)

		p.do(chromedp.KeyEvent("ed"))
		f.review(edited.id, approval.Decision{DecidedBy: "audit"})
		p.see(edited.card(), "Denied by audit")
		contains(t, p.eval(`document.querySelector("textarea").value`), `"half typed"`)
	}
}

func pageShowsMarkupAsText(browser context.Context, t *testing.T) {
	const markup = `<img src=x onerror=document.title=1></textarea><b>bold</b>`
	f := setup(t)
	a := f.ask(`{"customer":"` + markup +
		`","amount":1,"note":"pay\u202e001\u200b\udb40\udc41","extra":{"<b>key</b>":1}}`)
	p := f.signIn(browser)
	inert := func(within string) {
		t.Helper()
		for _, text := range []string{markup, "<b>key</b>", `pay\u202e001\u200b\udb40\udc41`} {
			p.see(within, text)
		}
		p.until(`!document.querySelector(":is(main, dialog) :is(img, b)") && ` +
			`!/\p{Cf}/u.test(document.body.textContent)`)
	}
	inert(a.card())

	p.click(a.card(), "Edit")
	contains(t, p.eval(`document.activeElement.value`), markup, `pay\u202e001`)
	p.click(a.card(), "Approve edited")
	a.answer()
	if f.request(a.id).Edited() {
		t.Error("an untouched edit changed the arguments")
	}
	p.see(a.card(), "It ran.")
	p.click("nav", "History")
	inert("#history-rows")
	p.click("nav", "Call log")
	p.click("#log-rows", "")
	inert("dialog")
}

func pageSignsIn(browser context.Context, t *testing.T) {
	f := setup(t)
	f.ask(`{"customer":"globex","amount":1}`)
	a := f.ask(invoice)
	link := web.RequestLink(serve(t, f.handler), a.id)
	p := visit(browser, t, link)
	p.see("#sign-in", "Sign in to review")
	for token, complaint := range map[string]string{"wrong": "not valid", agentToken: "not a reviewer"} {
		p.do(chromedp.KeyEvent(token + kb.Enter))
		p.see("#sign-in-error", complaint)
	}
	p.do(chromedp.KeyEvent(financeToken + kb.Enter))
	p.see(".linked", "acme")

	f.review(a.id, approval.Decision{DecidedBy: "audit"})
	p = visit(browser, t, link)
	p.see(".linked", "Denied by audit")
	p.click(".account", "Sign out")
	p.do(chromedp.WaitVisible("#token"))
	if stored := p.eval("JSON.stringify(localStorage)"); strings.Contains(stored, financeToken) {
		t.Errorf("the token is still stored: %s", stored)
	}
}

func pageOutlivesItsServer(browser context.Context, t *testing.T) {
	f := setup(t)
	replicas := []http.Handler{f.handler, setupOn(t, f.store, "billing").handler}
	var down atomic.Bool
	var turn atomic.Int32
	proxy := serve(t, http.StripPrefix("/tools", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.RequestURI+r.Referer(), financeToken) {
			t.Errorf("the token is in %s or %s", r.RequestURI, r.Referer())
		}
		if down.Load() {
			http.Error(w, "<h1>Bad gateway</h1>", http.StatusBadGateway)
			return
		}
		replicas[turn.Add(1)%2].ServeHTTP(w, r)
	})))
	a := f.ask(invoice)
	p := visit(browser, t, proxy+"/tools/approvals/#token="+financeToken)
	p.click(a.card(), "Edit")
	if address := p.eval("location.href"); address != proxy+"/tools/approvals" {
		t.Errorf("the address bar has %s", address)
	}
	p.retype("120", "90")

	down.Store(true)
	p.click(a.card(), "Approve edited")
	p.see(a.card(), "Not confirmed")
	p.see("#trouble", "the server cannot be reached")
	down.Store(false)
	p.until(`!document.getElementById("trouble").checkVisibility()`)
	p.click(a.card(), "Approve edited")
	contains(t, a.answer(), `"amount":90`)
}

func pageOutlivesItsStore(browser context.Context, t *testing.T) {
	pg := pgtest.Start(t)
	st, err := sqlstore.Open(t.Context(), pg.URL)
	check(t, err)
	t.Cleanup(func() { _ = st.Close() })
	f := setupOn(t, st, "billing")
	f.review(f.ask(invoice).id, approval.Decision{DecidedBy: "audit"})
	want(t, f.send(financeToken, "GET requests/%00%ff", ""), 404) // Bad input is no outage.
	p := f.signIn(browser)

	pg.Stop()
	p.see("#trouble", "the store failed")
	p.click("nav", "History")
	pg.Restart()
	p.see("#history-rows", "audit")
	p.until(`!document.getElementById("trouble").checkVisibility()`)
}

func pageReadsTheLog(browser context.Context, t *testing.T) {
	f := setup(t)
	entries := []calls.Entry{{Tool: "get_ticket", Outcome: "tool-failed", Cause: "connection refused"}}
	for i := range 60 {
		entries = append(entries, calls.Entry{Tool: fmt.Sprintf("tool_%02d", i), Outcome: store.OK})
	}
	f.writeLog(entries...)
	p := f.signIn(browser)
	p.click("nav", "Call log")
	p.see("#log-rows tr:first-child", "tool_59")
	p.see("#log-rows tr:last-child", "tool_10")
	p.click("#log", "Older")
	p.see("#log-rows tr:first-child", "tool_09")
	p.until(`document.getElementById("log-older").disabled`)
	p.click("#log", "Newer")
	p.see("#log-rows tr:first-child", "tool_59")

	p.do(chromedp.SendKeys(`[name="tool"]`, "get_ticket"+kb.Enter))
	p.see("#log-rows tr:only-child", "connection refused")
}
