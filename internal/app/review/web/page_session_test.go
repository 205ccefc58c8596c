package web_test

import (
	"bufio"
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/internal/app/review/web"
	"github.com/mcptools/mcp-tools/internal/testkit/pgtest"
	"github.com/mcptools/mcp-tools/internal/testkit/testenv"
	"github.com/mcptools/mcp-tools/server/oidc"
	"github.com/mcptools/mcp-tools/store/sqlstore"
)

func pageSignsInWithAToken(browser context.Context, t *testing.T) {
	f := setup(t)
	a := f.ask(invoice)
	base := serve(t, f.handler)
	p := visit(browser, t, web.RequestLink(base, a.id))
	p.see("#sign-in", "Sign in to review")
	for token, complaint := range map[string]string{"wrong": "not valid", agentToken: "not a reviewer"} {
		p.do(chromedp.KeyEvent(token + kb.Enter))
		p.see("#sign-in-error", complaint)
	}
	p.do(chromedp.KeyEvent(web.Link(base, financeToken) + kb.Enter))
	p.see(a.card(), "acme")

	p = visit(browser, t, web.Link(base, "an-old-token"))
	p.see("#trouble", "That sign-in was refused")
	p.see("#reviewer", "finance")

	p.goTo(a)
	p.click(bar, "Edit…")
	p.eval(`localStorage.setItem("mcp-tools-token", "")`) // Another tab signs out.
	p.see("#sign-in", "Sign in to review")
	p.lacks("body", "acme")
	p.do(chromedp.KeyEvent(financeToken + kb.Enter))
	p.until(offered(bar, "Approve edited"))
	p.click(".account", "Sign out")
	p.do(chromedp.WaitVisible("#token"))
	if stored := p.eval("JSON.stringify(localStorage)"); strings.Contains(stored, financeToken) {
		t.Errorf("the token is still stored: %s", stored)
	}
}

// startProvider runs npm's oidc-provider, and returns its address.
func startProvider(t *testing.T, page string) string {
	nodeModule(t, "oidc-provider")
	provider := exec.CommandContext(t.Context(), testenv.Program(t, "node"), "testdata/provider.js", page)
	out, err := provider.StdoutPipe()
	check(t, err)
	check(t, provider.Start())
	t.Cleanup(func() { _ = provider.Wait() })
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if issuer, ok := strings.CutPrefix(lines.Text(), "issuer "); ok {
			return issuer
		}
	}
	t.Fatal("the provider did not start")
	return ""
}

func pageSignsInAtAProvider(browser context.Context, t *testing.T) {
	finance := executor.Approvers{Reviewers: []string{"finance"}}
	f := setup(t, func(o *executor.Options) { o.Confirms = []executor.Confirm{{Approvers: finance}} })
	site := httptest.NewUnstartedServer(nil)
	base := "http://" + site.Listener.Addr().String()
	issuer := startProvider(t, base+"/approvals")
	site.Config.Handler = web.New(f.store, web.Options{
		Authenticate: oidc.New(issuer, "mcp-tools", oidc.Options{NameClaim: "email"}),
		Logger:       slog.New(slog.DiscardHandler),
		SignIn: &web.SignIn{
			Issuer: issuer, ClientID: "page", Scopes: []string{"openid", "email"},
			Parameters: map[string]string{"resource": "urn:mcp-tools", "prompt": "login"},
			BaseURL:    func(*http.Request) string { return base },
		},
	})
	site.Start()
	defer site.Close()
	a := f.ask(invoice)
	signIn := func(name string) *tab {
		p := visit(browser, t, web.RequestLink(base, a.id))
		p.click("#sign-in", "Sign in with your account")
		p.do(chromedp.SendKeys(`[name="login"]`, name), chromedp.SendKeys(`[name="password"]`, "any"+kb.Enter),
			chromedp.WaitReady(`[name="prompt"][value="consent"]`), chromedp.Click(`button[type="submit"]`),
			chromedp.WaitReady("#sign-in"))
		return p
	}
	p := visit(browser, t, base+"/approvals?code=stolen&state=theirs")
	p.see("#sign-in-error", "was not begun in this tab")
	signIn("guest").see("#sign-in-error", "who is not a reviewer")
	p.do(chromedp.Navigate(issuer + "/session/end"))
	p.do(chromedp.Click(`button[value="yes"]`), chromedp.WaitNotPresent(`button[value="yes"]`))

	p = signIn("ana")
	p.see("#reviewer", "ana@example.com")
	if address := p.eval("location.href"); address != web.RequestLink(base, a.id) {
		t.Errorf("the address bar has %s", address)
	}
	p.click(bar, "Approve")
	p.see(bar, "Approved by ana@example.com. It ran.")
}

func pageOutlivesItsServer(browser context.Context, t *testing.T) {
	f := setup(t)
	replicas := []http.Handler{f.handler, setupOn(t, f.store, "billing").handler}
	var down atomic.Bool
	var turn atomic.Int32
	answer := make(chan struct{})
	proxy := serve(t, http.StripPrefix("/tools", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.RequestURI+r.Referer(), financeToken) {
			t.Errorf("the token is in %s or %s", r.RequestURI, r.Referer())
		}
		if !down.Load() {
			replicas[turn.Add(1)%2].ServeHTTP(w, r)
			return
		}
		if r.Method == http.MethodPost {
			select {
			case <-answer:
			case <-t.Context().Done():
			}
		}
		http.Error(w, "<h1>Bad gateway</h1>", http.StatusBadGateway)
	})))
	a := f.ask(invoice)
	p := visit(browser, t, proxy+"/tools/approvals/#token="+financeToken)
	p.see("#reviewer", "finance")
	if address := p.eval("location.href"); address != proxy+"/tools/approvals" {
		t.Errorf("the address bar has %s", address)
	}
	p.goTo(a)
	p.click(bar, "Edit…")
	p.retype("amount", "120", "90")

	down.Store(true)
	p.click(bar, "Approve edited")
	p.see(bar, "Sending…")
	close(answer)
	p.see(bar, "Not confirmed")
	p.see("#trouble", "the server cannot be reached")
	down.Store(false)
	p.see(bar, "The server is back, and has no record of that.")
	p.until(`!document.getElementById("trouble").checkVisibility()`)
	p.click(bar, "Approve edited")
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
	p.click("nav", "Log")
	p.see("#log", "This cannot be shown")
	p.lacks("body", "127.0.0.1")
	p.click("nav", "History")
	p.see("#history", "This cannot be shown")
	pg.Restart()
	p.see("#history", "denied by audit")
	p.until(`!document.getElementById("trouble").checkVisibility()`)
}
