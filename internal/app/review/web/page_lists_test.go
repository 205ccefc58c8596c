package web_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/store"
)

// export returns the file that a button of the view saves.
func (p *tab) export(view, label string) string {
	p.t.Helper()
	p.eval(`window.saved = null, URL.createObjectURL = (blob) => (blob.text().then((text) => saved = text), "#")`)
	p.eval(`HTMLAnchorElement.prototype.click = () => {}`)
	p.click(view, label)
	p.until("saved")
	return p.eval("saved")
}

func pageSearchesHistory(browser context.Context, t *testing.T) {
	const reviewer = "a.reviewer.with.a.long.name@example.com"
	block := func(_ context.Context, c registry.Call) error {
		if c.Arguments.Values["customer"] == "Blocked" {
			return executor.Block("Not them.")
		}
		return nil
	}
	f := setup(t, func(o *executor.Options) { o.Guards = []executor.Guard{{Arguments: block}} })
	blocked := f.ask(invoice)
	edit := []byte(`{"customer":"Blocked","amount":1}`)
	f.review(blocked.id, approval.Decision{Approved: true, DecidedBy: reviewer, EditedArguments: edit})
	blocked.answer()
	for i := range 150 {
		a := f.ask(fmt.Sprintf(`{"customer":"=C%d","amount":1}`, i))
		if i < 55 {
			f.review(a.id, approval.Decision{DecidedBy: "audit"})
		}
	}
	f.confineTo("") // As `approvals web` does.
	p := f.signIn(browser)
	p.see(".list", "Show more (45 left)")
	p.click("nav", "History")
	p.see("#history li:first-child", "=C54", "denied by audit", "· billing ·")
	p.click("#history", "Older")
	p.see("#history li:last-child", "not run", "approved by "+reviewer)
	p.lacks("#history li:last-child", "denied")

	p.do(chromedp.SendKeys(`#history [name="search"]`, "AUDIT =c5"+kb.Enter))
	p.until(`document.querySelectorAll("#history li").length === 6`)
	p.do(chromedp.Reload())
	p.until(`document.querySelectorAll("#history li").length === 6 && ` +
		`document.querySelector("#history input").value === "AUDIT =c5"`)
	if file := p.export("#history", "Export CSV"); strings.Count(file, "denied by audit") != 6 {
		t.Errorf("the export is\n%s", file)
	}
}

func pageSearchesTheLog(browser context.Context, t *testing.T) {
	f := setup(t)
	for _, req := range []executor.Request{{Tool: "get_tickt"}, invoiceRequest(`{"amount":-1}`)} {
		f.exec.Serve(t.Context(), req)
	}
	check(t, f.exec.Close(t.Context()))
	var entries []calls.Entry
	for i := range 1100 {
		entries = append(entries, calls.Entry{Tool: fmt.Sprintf("tool_%04d", i), Outcome: store.OK})
	}
	f.writeLog(entries...)
	p := f.signIn(browser)
	p.click("nav", "Log")
	p.see("#log li:first-child", "tool_1099")
	p.click("#log", "Older")
	p.see("#log li:first-child", "tool_1049")
	if lines := strings.Count(p.export("#log", "Export JSON"), "\n"); lines != 1102 {
		t.Errorf("the export has %d entries", lines)
	}

	p.do(chromedp.SendKeys(`#log [name="search"]`, "GET_T"+kb.Enter))
	p.see("#log li:only-child", "get_tickt", "unknown-tool")
	p.eval(`location.hash = "log&outcome=failed&from=2000-01-01"`)
	p.see("#log li:first-child", "tool-args-invalid", "customer")
	contains(t, p.export("#log", "Export CSV"), `"get_tickt"`, `"send_invoice"`)
	p.eval(`location.hash = "log&to=2000-01-01"`)
	p.see("#log", "Nothing matches.")
}
