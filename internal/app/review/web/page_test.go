package web_test

import (
	"context"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/store"
)

func TestPage(t *testing.T) {
	browser := launch(t)
	for name, test := range map[string]func(context.Context, *testing.T){
		"approve":            pageApproves,
		"keyboard":           pageWorksByKeyboard,
		"double tap":         pageTakesNoDoubleTapForADecision,
		"form":               pageEditsInAForm,
		"choices":            pageKeepsAChoiceThatIsSpeltOtherwise,
		"asked again":        pageRefusesAVoteOnAnOlderBudget,
		"two reviewers":      pageServesTwoReviewersAtOnce,
		"grant":              pageMakesAndEndsAGrant,
		"several":            pageDecidesSeveralThatWereSeen,
		"held and refused":   pageSaysWhatIsHeldAndWhatWasRefused,
		"unknown outcome":    pageClearsAnUnknownOutcome,
		"damage and twins":   pageShowsDamageAndTwins,
		"diff":               pageShowsADiff,
		"folds":              pageFoldsLongValues,
		"markup":             pageShowsMarkupAsText,
		"notification":       pageTellsOfANewRequest,
		"history":            pageSearchesHistory,
		"log":                pageSearchesTheLog,
		"token":              pageSignsInWithAToken,
		"identity provider":  pageSignsInAtAProvider,
		"server outage":      pageOutlivesItsServer,
		"store outage":       pageOutlivesItsStore,
		"sizes and contrast": pageFitsAndIsAccessible,
	} {
		t.Run(name, func(t *testing.T) { test(browser, t) })
	}
}

const bar = ".actions"

func pageApproves(browser context.Context, t *testing.T) {
	f := setup(t)
	a := f.ask(invoice)
	p := f.signIn(browser)
	p.see("#queue-mine", "Invoice acme")
	p.click("#queue-mine", "Invoice acme")
	p.see(a.card(), "send_invoice", "billing-bot", "Send an invoice.", "Amount in USD.", "23 h 59 min left")
	p.see(bar, "Not decided yet. The agent is waiting.")
	p.click(bar, "Approve")
	contains(t, a.answer(), invoice)
	p.see(bar, "Approved by finance. It ran.")
	p.see(".timeline", "Asked by billing-bot", "Approved by finance", "Started", "Ended: ok")

	again := f.ask(invoice)
	p.see("#queue-mine", "Invoice acme")
	p.click(bar, "Next request")
	p.see(again.card(), "An identical call already ran")
}

func pageWorksByKeyboard(browser context.Context, t *testing.T) {
	f := setup(t)
	first, second := f.ask(invoice), f.ask(`{"customer":"globex","amount":1}`)
	p := f.signIn(browser)
	p.see(".keys", "next, previous")
	p.see("#queue-mine", "globex")
	p.do(chromedp.KeyEvent("j"))
	p.see(first.card(), "acme")
	p.until(`document.querySelector("article h2").getBoundingClientRect().top >= ` +
		`document.querySelector(".top").getBoundingClientRect().bottom`)
	p.pressShortcut("d")
	p.until(offered(bar, "Deny it"))
	p.do(chromedp.KeyEvent("Paid already."))
	p.do(chromedp.KeyEvent(kb.Enter, chromedp.KeyModifiers(chromedp.ModifierCtrl)))
	contains(t, first.answer(), "approval-denied", "Paid already.")
	p.see(bar, "Denied by finance: Paid already.")
	p.until(`document.activeElement.closest(".actions")`)

	p.until(`document.querySelectorAll(".list li").length === 1`)
	p.do(chromedp.KeyEvent("j"))
	p.see(second.card(), "globex")
	p.until(offered(bar, "Approve"))
	p.do(chromedp.KeyEvent("a"))
	f.wantState(second.id, store.Pending)
	p.do(chromedp.KeyEvent(kb.Enter))
	contains(t, second.answer(), "globex")
}

func pageTakesNoDoubleTapForADecision(browser context.Context, t *testing.T) {
	f := setup(t)
	a := f.ask(`{"customer":"acme","amount":1,"note":"` + strings.Repeat(`line\n`, 20) + `"}`)
	p := f.open(browser, a)
	p.do(chromedp.EmulateViewport(390, 720))
	for _, opener := range [][2]string{{"Edit…", "Approve edited"}, {"Allow the like…", "Approve and"},
		{"Deny…", "Deny it"}} {
		// The second tap lands on the deciding button, wherever that has come to be.
		p.until(offered(bar, opener[0]))
		p.eval(offered(bar, opener[0]) + `.click(), document.querySelector(".decisive").click()`)
		// The second half of a double click is refused however slow it is.
		p.until(offered(bar, opener[1]))
		p.eval(offered(bar, opener[1]) + `.dispatchEvent(new MouseEvent("click", {detail: 2}))`)
		p.eval(offered(bar, "Cancel") + `.focus()`)
		p.do(chromedp.KeyEvent(kb.Enter, chromedp.KeyModifiers(chromedp.ModifierCtrl)), chromedp.KeyEvent(kb.Escape))
		p.until(offered(bar, "Edit…"))
	}
	if posts := f.posts.Load(); posts != 0 {
		t.Errorf("%d decisions were sent", posts)
	}
}

func pageEditsInAForm(browser context.Context, t *testing.T) {
	const extra = `"extra":{"z":9007199254740993,"2":1.10,"1":[1e30],"__proto__":"\\\"]"}`
	f := setup(t)
	a := f.ask(`{"customer":"acme","amount":120,"note":"Dear \"Acme\",\r\n\tthanks\r\n",` + extra + `}`)
	p := f.open(browser, a)
	p.see(a.card(), "9007199254740993", "1.10")
	p.click(bar, "Edit…")
	if note := p.eval(`document.querySelector("[name=note]").value`); note != "Dear \"Acme\",\n\tthanks\n" {
		t.Errorf("the note is edited as %q", note)
	}
	p.retype("amount", "120", "12x")
	p.click(bar, "Approve edited")
	p.see(".field.changed", "Give a number", "It was 120")
	p.retype("amount", "12x", "-5")
	p.click(bar, "Approve edited")
	p.see(".field.changed .error", "expected")
	f.wantState(a.id, store.Pending)

	p.retype("customer", "acme", "globex")
	p.click(".field.changed", "Undo")
	p.retype("amount", "-5", "90.50")
	p.retype("note", "thanks", "bye")
	p.click(a.card(), "Edit as JSON")
	p.click(a.card(), "Edit in a form")
	p.until(`document.querySelectorAll(".field.changed").length === 2`)
	p.click(bar, "Approve edited")
	contains(t, a.answer(), `{"amount":90.50,"customer":"acme",`+extra+`,"note":"Dear \"Acme\",\r\n\tbye\r\n"}`)
	p.see(bar, "Approved with edited arguments by finance. It ran.")
	p.see(a.card(), "Edited by finance", "90.50")
	p.lacks(a.card(), "120\n")

	p.goTo(f.ask(`{"customer":"acme","amount":120,"note":"Dear \"Acme\",\r\n\tthanks\r\n",` + extra + `}`))
	p.see("article", "An identical call was edited, and the edit ran")
}

func pageServesTwoReviewersAtOnce(browser context.Context, t *testing.T) {
	two := executor.Approvers{Reviewers: []string{"finance", "cfo"}, Quorum: 2, Message: "Two people."}
	f := setup(t, func(o *executor.Options) { o.Confirms = []executor.Confirm{{Approvers: two}} })
	a := f.ask(invoice)
	second, closeSecond := chromedp.NewContext(browser)
	defer closeSecond()
	check(t, chromedp.Do(second))
	finance, cfo := f.open(browser, a), f.signInAs(second, cfoToken)
	cfo.goTo(a)
	cfo.see(a.card(), "Needs 2 people from finance or cfo", "Two people.")
	cfo.click(bar, "Edit…")
	cfo.retype("amount", "120", "77")
	finance.click(bar, "Edit…")
	finance.retype("amount", "120", "99")

	f.blind.Store(true) // The cfo's page hears of the other edit only by being refused.
	finance.click(bar, "Approve edited")
	finance.see(bar, "Your vote is recorded")
	finance.see(a.card(), "1 of 2: approved by finance")
	finance.until("!" + offered(bar, "Approve"))
	cfo.click(bar, "Approve edited")
	cfo.see(bar, "Not recorded")
	f.blind.Store(false)
	cfo.see(bar, "finance has edited this request", "Not recorded")
	cfo.see(a.card(), "99")
	cfo.lacks(a.card(), "77\n")
	cfo.until("!" + offered(bar, "Approve"))
	cfo.click(bar, "I have read the edit")
	cfo.click(bar, "Approve")
	contains(t, a.answer(), `"amount":99`)
	finance.see(bar, "by finance and cfo. It ran.")

	outsider := f.signInAs(second, deskToken)
	outsider.goTo(f.ask(`{"customer":"globex","amount":1}`))
	outsider.see("#queue-others", "needs 2 people from finance or cfo")
	outsider.until(offered(bar, "Revoke") + " && !" + offered(bar, "Deny") + " && !" + offered(bar, "Approve"))
}

func pageMakesAndEndsAGrant(browser context.Context, t *testing.T) {
	f := setup(t)
	a := f.ask(invoice)
	p := f.open(browser, a)
	p.click(bar, "Allow the like…")
	p.see(".allow", "amount is above 0 and at most 120")
	p.do(chromedp.Click(`[name="offer"][value="1"]`))
	p.see(".sentence", "For 1 h, billing-bot may make 10 more calls of send_invoice unasked, where amount is above 0")
	p.click(bar, "Approve and allow")
	a.answer()
	p.see(".timeline", "who also made grant g")
	_, err := f.exec.Call(t.Context(), invoiceRequest(`{"customer":"acme","amount":5}`))
	check(t, err)

	p.click("nav", "Grants")
	p.see(".grant", "billing-bot may call send_invoice", "args.amount <= 120", "1 of 10 uses taken")
	p.click(".grant", "End it")
	p.see("#grants", "No grant is live")
	f.ask(`{"customer":"acme","amount":6}`)
}

func pageDecidesSeveralThatWereSeen(browser context.Context, t *testing.T) {
	f := setup(t)
	var agents []agent
	for _, customer := range []string{"acme", "globex", "initech", "umbrella"} {
		agents = append(agents, f.ask(`{"customer":"`+customer+`","amount":1}`))
	}
	p := f.signIn(browser)
	p.see("#queue-mine", "umbrella")
	for _, a := range agents[:3] {
		p.do(chromedp.Click(`[data-row="` + a.id + `"] input`))
	}
	p.click(".list", "Review 3 together")
	p.see(bar, "You have seen 1 of the 3")
	p.until("!" + offered(bar, "Approve"))
	p.eval(`[1, 2, 3, 4, 5].forEach(() => ` + offered(bar, "Show the next") + `?.click())`)
	p.lacks(bar, "Approve") // Clicks in a burst show only one.
	p.until(offered(bar, "Show the next") + `?.click() ?? ` + offered(bar, "Approve 3"))

	f.blind.Store(true)
	f.review(agents[1].id, approval.Decision{DecidedBy: "audit"})
	p.click(bar, "Approve 3")
	p.see(agents[1].card(), "Not recorded")
	f.blind.Store(false)
	p.see(bar, "None of these needs you any more. 1 did not go through")
	contains(t, agents[0].answer()+agents[2].answer(), "acme", "initech")
	f.wantState(agents[3].id, store.Pending)
}
