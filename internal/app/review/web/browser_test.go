package web_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/mcptools/mcp-tools/internal/app/review/web"
	"github.com/mcptools/mcp-tools/internal/plainjson"
	"github.com/mcptools/mcp-tools/internal/testkit/testenv"
)

const patience = 30 * time.Second

// launch starts a browser that lasts as long as t.
func launch(t *testing.T) context.Context {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Program(t, "chromium", "chromium-browser", "google-chrome")),
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-background-networking", true), chromedp.Flag("disable-sync", true),
		chromedp.Flag("hide-scrollbars", false))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewContext(ctx)
	t.Cleanup(stop)
	check(t, chromedp.Do(ctx))
	return ctx
}

// A tab is used as a person would use it: by the mouse and the keyboard.
type tab struct {
	t   *testing.T
	ctx context.Context
}

// visit loads url afresh. The tests share one tab, because a new one costs a process.
func visit(browser context.Context, t *testing.T, url string) *tab {
	t.Helper()
	p := &tab{t, browser}
	p.do(chromedp.Navigate("about:blank"), chromedp.EmulateViewport(1000, 700), chromedp.Navigate(url))
	return p
}

// serve returns the base URL of h. Each port is an origin with its own storage.
func serve(t *testing.T, h http.Handler) string {
	srv := httptest.NewServer(h)
	t.Cleanup(srv.Close)
	return srv.URL
}

func (f *fixture) signIn(browser context.Context) *tab {
	f.t.Helper()
	p := visit(browser, f.t, web.Link(serve(f.t, f.handler), financeToken))
	p.see("#reviewer", "finance")
	return p
}

func (p *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	check(p.t, chromedp.Do(ctx, steps...))
}

// js fills a script's %s verbs with quoted strings.
func js(format string, args ...string) string {
	quoted := make([]any, len(args))
	for i, arg := range args {
		quoted[i] = plainjson.Quote(arg)
	}
	return fmt.Sprintf(format, quoted...)
}

func (p *tab) eval(script string) string {
	p.t.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[string]("String("+script+")"))
	check(p.t, err)
	return value
}

func (p *tab) until(condition string) {
	p.t.Helper()
	_, err := chromedp.Run(p.ctx, chromedp.Poll[bool]("Boolean("+condition+")",
		chromedp.WithPollingInterval(20*time.Millisecond), chromedp.WithPollingTimeout(patience)))
	if err != nil {
		p.t.Fatalf("%v: %s\nThe page says:\n%s", err, condition, p.eval("document.body.innerText"))
	}
}

// see waits until the selected element is on show with the text.
func (p *tab) see(selector, text string) {
	p.t.Helper()
	p.until(js(`[...document.querySelectorAll(%s)].some((e) => e.checkVisibility() && e.innerText.includes(%s))`,
		selector, text))
}

// click waits for a button or a link with the label to work, and clicks where it is.
func (p *tab) click(within, label string) {
	p.t.Helper()
	target := js(`[...document.querySelectorAll(%s + " :is(button, a)")].find((e) =>
		e.textContent.startsWith(%s) && !e.disabled && e.checkVisibility({visibilityProperty: true}))`, within, label)
	p.until(target)
	var x, y float64
	_, err := fmt.Sscan(p.eval(`((e) => {
		e.scrollIntoView({block: "nearest"});
		const box = e.getBoundingClientRect();
		return box.x + box.width / 2 + " " + (box.y + box.height / 2);
	})(`+target+`)`), &x, &y)
	check(p.t, err)
	p.do(chromedp.MouseClickXY(x, y))
}

// retype replaces the first old in the focused field, by typing over it.
func (p *tab) retype(old, typed string) {
	p.t.Helper()
	p.eval(js(`((e, old) => e.setSelectionRange(e.value.indexOf(old), e.value.indexOf(old) + old.length))`+
		`(document.activeElement, %s)`, old))
	p.do(chromedp.KeyEvent(typed))
}

func (a agent) card() string { return `[data-id="` + a.id + `"]` }
