package web_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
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

func (f *fixture) signIn(browser context.Context) *tab { return f.signInAs(browser, financeToken) }

func (f *fixture) signInAs(browser context.Context, token string) *tab {
	f.t.Helper()
	p := visit(browser, f.t, web.Link(serve(f.t, f.handler), token))
	p.see("#reviewer", strings.TrimSuffix(token, "-token"))
	return p
}

// open signs in, and goes to an agent's request.
func (f *fixture) open(browser context.Context, a agent) *tab {
	p := f.signIn(browser)
	p.goTo(a)
	return p
}

func (p *tab) goTo(a agent) {
	p.t.Helper()
	p.eval(js(`location.hash = %s`, "request="+a.id))
	p.see(a.card(), "")
}

// nodeModule returns the folder of a package from package.json, which it installs if need be.
func nodeModule(t *testing.T, name string) string {
	folder := filepath.Join("node_modules", name)
	if _, err := os.Stat(folder); err != nil {
		if out, err := exec.Command(testenv.Program(t, "npm"), "ci", "--ignore-scripts").CombinedOutput(); err != nil {
			t.Fatalf("npm ci: %v\n%s", err, out)
		}
	}
	return folder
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

// see waits until a selected element is on show with each of the texts.
func (p *tab) see(selector string, texts ...string) {
	p.t.Helper()
	for _, text := range texts {
		p.until(js(`[...document.querySelectorAll(%s)].some((e) => e.checkVisibility() && e.innerText.includes(%s))`,
			selector, text))
	}
}

func (p *tab) lacks(selector, text string) {
	p.t.Helper()
	if shown := p.eval(js(`document.querySelector(%s).innerText`, selector)); strings.Contains(shown, text) {
		p.t.Errorf("%q is in\n%s", text, shown)
	}
}

// offered is a script for the button or the link with a label, if that works now.
func offered(within, label string) string {
	return js(`[...document.querySelectorAll(%s + " :is(button, a)")].find((e) =>
		e.textContent.startsWith(%s) && !e.disabled && !e.ariaDisabled && e.checkVisibility())`, within, label)
}

// click waits for a button or a link to work, and clicks where it is.
func (p *tab) click(within, label string) {
	p.t.Helper()
	target := offered(within, label)
	p.until(target)
	var x, y float64
	_, err := fmt.Sscan(p.eval(`((e) => {
		if (!e.closest(".actions")) e.scrollIntoView({block: "center"});
		const box = e.getBoundingClientRect();
		return box.x + box.width / 2 + " " + (box.y + box.height / 2);
	})(`+target+`)`), &x, &y)
	check(p.t, err)
	p.do(chromedp.MouseClickXY(x, y))
}

// retype replaces the first old in a field of the editor, by typing over it.
func (p *tab) retype(name, old, typed string) {
	p.t.Helper()
	p.eval(js(`((e, old) => (e.focus(), e.setSelectionRange(e.value.indexOf(old), e.value.indexOf(old) + old.length)))`+
		`(document.querySelector(%s), %s)`, `.field [name="`+name+`"]`, old))
	p.do(chromedp.KeyEvent(typed))
}

func (a agent) card() string { return `[data-id="` + a.id + `"]` }

// pressShortcut presses a key as a keyboard does. chromedp.KeyEvent types its character even if the page took the key.
func (p *tab) pressShortcut(key string) {
	p.t.Helper()
	down := input.DispatchKeyEventParams{Type: "keyDown", Key: key, Text: key}
	_, err := chromedp.Call(p.ctx, input.DispatchKeyEvent, down)
	check(p.t, err)
}
