package web_test

import (
	"context"
	"flag"
	"fmt"
	"math/big"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/internal/plainjson"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
)

var screenshots = flag.String("screenshots", "",
	"write a picture of every view, in each size and scheme, into this folder")

var (
	longWord    = strings.Repeat("Unbreakable", 12)
	hostileText = "<b>pay</b>\u202e001 Z" + strings.Repeat("\u0351\u036b\u0343", 20) + " مرحبا " + longWord
)

// busyOffice has a rule of every kind, and a preview that depends on the customer.
func busyOffice(o *executor.Options) {
	large := func(c registry.Call) bool { return c.Arguments.Values["customer"] == "globex" }
	two := executor.Approvers{
		Reviewers: []string{"finance", "cfo"}, Quorum: 2, Message: "Large invoices need two people.",
	}
	o.Confirms = append(o.Confirms, executor.Confirm{Name: "args.amount > 2000", When: large, Approvers: two})
	o.Budgets = []executor.Budget{{
		Name: "args.amount", Max: big.NewRat(5000, 1), Per: 24 * time.Hour, Over: &executor.Approvers{},
		Amount: func(registry.Call) (*big.Rat, error) { return big.NewRat(1200, 1), nil },
	}}
	o.Previews = append(o.Previews, executor.Preview{
		Format: approval.TableFormat, Recheck: true,
		Handler: func(_ context.Context, args schema.Arguments) (registry.Result, error) {
			if args.Values["customer"] == "globex" {
				row := `{"customer":"Globex GmbH","billed":1250.50,"note":` + string(plainjson.Quote(hostileText)) + `}`
				return registry.Result{JSON: []byte("[" + row + "," + row + "]")}, nil
			}
			return registry.Text("--- terms.txt\n+++ terms.txt\n@@ -58,3 +58,4 @@\n Payment is due\n" +
				"-\twithin 30 days.\n+\twithin 90 days.\n+" + hostileText + "\n Thank you.\n"), nil
		},
	})
}

func pageFitsAndIsAccessible(browser context.Context, t *testing.T) {
	axe, err := os.ReadFile(filepath.Join(nodeModule(t, "axe-core"), "axe.min.js"))
	check(t, err)
	f := setup(t, busyOffice)
	hostile := fmt.Sprintf(`{"customer":%s,"amount":7,"note":%[1]s}`, plainjson.Quote(hostileText))
	granted := f.ask(hostile)
	_, err = f.exec.Review(t.Context(), granted.id, approval.Decision{
		Approved: true, DecidedBy: longWord, Reason: hostileText, Allow: &approval.Allowance{When: "args.amount == 7"},
	})
	check(t, err)
	granted.answer()
	diff := f.ask(`{"customer":"acme","amount":120,"note":"` + strings.Repeat(`A line of a long note.\n`, 120) + `"}`)
	table := f.ask(`{"customer":"globex","amount":4000,"extra":{"lines":[{"sku":"A-1","n":2}]}}`)
	f.review(table.id, approval.Decision{Approved: true, DecidedBy: "cfo"})
	f.ask(strings.Replace(hostile, `"amount":7`, `"amount":8`, 1))

	p := f.signIn(browser)
	p.eval("(() => {" + string(axe) + "\n})()")
	for _, view := range []struct{ name, hash, shows, opens string }{
		{"queue", "queue", ".list li", ""},
		{"diff", "request=" + diff.id, diff.card(), ""},
		{"edit", "request=" + diff.id, diff.card(), "Edit…"},
		{"table", "request=" + table.id, table.card(), ""},
		{"deny", "request=" + table.id, table.card(), "Deny…"},
		{"allow", "request=" + diff.id, diff.card(), "Allow the like…"},
		{"done", "request=" + granted.id, granted.card(), ""},
		{"several", "request=" + diff.id + "," + table.id, ".several article", ""},
		{"grants", "grants", ".grant", ""},
		{"history", "history", "#history li", ""},
		{"log", "log", "#log li", ""},
	} {
		p.do(chromedp.EmulateViewport(1280, 800))
		p.eval(js(`location.hash = %s`, view.hash))
		p.see(view.shows, "")
		if view.opens != "" {
			p.click(bar, view.opens)
		}
		p.until(`!document.querySelector(".decisive[aria-disabled]")`)
		p.inspect(view.name)
	}
	p.eval(`localStorage.clear()`)
	p.see("#sign-in", "Sign in")
	p.inspect("sign-in")
}

// inspect fails if the view on show spills sideways at any size, or if axe-core finds something serious in it.
func (p *tab) inspect(name string) {
	p.t.Helper()
	const spills = `document.documentElement.scrollWidth > document.documentElement.clientWidth ||
		[...document.querySelectorAll("button, .button")].some((e) => e.scrollWidth > e.clientWidth + 1 ||
			e.getBoundingClientRect().right > innerWidth)`
	for _, scheme := range []string{"light", "dark"} {
		p.emulateScheme(scheme)
		for _, size := range [][2]int64{{320, 640}, {390, 720}, {1280, 800}} {
			p.do(chromedp.EmulateViewport(size[0], size[1]))
			if p.eval(spills) == "true" {
				p.t.Errorf("%s spills at %d px", name, size[0])
			}
			p.photograph(fmt.Sprintf("%s-%s-%d.png", name, scheme, size[0]))
		}
		p.eval(`window.found = null, axe.run().then(({ violations }) => window.found = violations
			.filter(({ impact }) => impact === "serious" || impact === "critical")
			.map(({ id, nodes }) => id + ": " + nodes[0].target + " " + nodes[0].failureSummary))`)
		p.until("found")
		if found := p.eval("found.join()"); found != "" {
			p.t.Errorf("%s, %s: %s", name, scheme, found)
		}
	}
	p.do(chromedp.EmulateViewport(320, 640))
	p.eval(`document.documentElement.style.fontSize = "200%"`)
	if p.eval(spills) == "true" {
		p.t.Errorf("%s spills with large text", name)
	}
	p.eval(`document.documentElement.style.fontSize = ""`)
}

func (p *tab) emulateScheme(scheme string) {
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
	check(p.t, err)
}

func (p *tab) photograph(name string) {
	if *screenshots == "" {
		return
	}
	picture, err := chromedp.Run(p.ctx, chromedp.CaptureScreenshot())
	check(p.t, err)
	check(p.t, os.WriteFile(filepath.Join(*screenshots, name), picture, 0o644))
}
