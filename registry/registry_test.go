package registry_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
)

func spec(name string) registry.Spec {
	return registry.Spec{
		Name: name, Description: "Do it.",
		Handler: func(context.Context, schema.Arguments) (registry.Result, error) { return registry.Result{}, nil },
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("error = %v, want one that says %q", err, text)
	}
}

func TestAddRefusesABadSpec(t *testing.T) {
	for _, name := range []string{"", "two words", "a.b", "é", "a\n", strings.Repeat("a", 65)} {
		wantError(t, registry.New().Add(spec(name)), "1 to 64")
	}
	for want, spoil := range map[string]func(*registry.Spec){
		"description":   func(s *registry.Spec) { s.Description = " \n" },
		"handler":       func(s *registry.Spec) { s.Handler = nil },
		"negative":      func(s *registry.Spec) { s.Timeout = -1 },
		"idempotent":    func(s *registry.Spec) { s.Retries = 1 },
		"input schema":  func(s *registry.Spec) { s.InputSchema = json.RawMessage(`{"type":"objcet"}`) },
		"output schema": func(s *registry.Spec) { s.OutputSchema = json.RawMessage(`{`) },
	} {
		r, s := registry.New(), spec("tool")
		spoil(&s)
		wantError(t, r.Add(s), want)
		if len(r.Tools()) > 0 {
			t.Errorf("%s: the tool was registered", want)
		}
	}
}

func TestToolsKeepTheirOrderAndGetDefaults(t *testing.T) {
	var r registry.Registry
	names := []string{"zeta", "Alpha", "mid-1", strings.Repeat("_", 64)}
	for _, name := range names {
		if err := r.Add(spec(name)); err != nil {
			t.Fatal(err)
		}
	}
	slices.Reverse(r.Tools()) // The caller's copy.
	if !slices.EqualFunc(r.Tools(), names, func(tool *registry.Tool, name string) bool { return tool.Name == name }) {
		t.Error("the tools are out of order")
	}
	if _, ok := r.Lookup("alpha"); ok {
		t.Error("Lookup ignores case")
	}
	tool, _ := r.Lookup("zeta")
	_, err := tool.Input.Prepare([]byte(`{"a":1}`))
	if err == nil || tool.Timeout != registry.DefaultTimeout || !tool.OnTarget("any") {
		t.Errorf("defaults are missing: %+v", tool)
	}
}

func TestConcurrentAddsTakeEachNameOnce(t *testing.T) {
	r := registry.New()
	var added atomic.Int32
	var wg sync.WaitGroup
	for i := range 40 {
		wg.Go(func() {
			if err := r.Add(spec(fmt.Sprint("tool", i%10))); err == nil {
				added.Add(1)
			} else {
				wantError(t, err, "taken")
			}
			r.Tools()
		})
	}
	wg.Wait()
	if added.Load() != 10 || len(r.Tools()) != 10 {
		t.Errorf("%d adds succeeded, and there are %d tools; want 10", added.Load(), len(r.Tools()))
	}
}

func TestMaxTools(t *testing.T) {
	r := registry.New()
	for i := range registry.MaxTools {
		if err := r.Add(spec(fmt.Sprint("tool", i))); err != nil {
			t.Fatal(err)
		}
	}
	wantError(t, r.Add(spec("more")), "at most 10000")
}

func TestContextOutsideAHandler(t *testing.T) {
	registry.ReportProgress(t.Context(), registry.Progress{Done: 1})
	if call := registry.CallFrom(t.Context()); call.ID != "" {
		t.Errorf("CallFrom = %+v", call)
	}
}
