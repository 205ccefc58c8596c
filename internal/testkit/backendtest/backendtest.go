// Package backendtest lets the backends' tests call a tool as the executor would.
package backendtest

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
)

// CallID is the id of every call that [Call] makes.
const CallID = "call_1"

// Approved returns a context for [Call], with a call that the named people have approved.
func Approved(t testing.TB, by ...string) context.Context {
	return registry.NewContext(t.Context(), registry.Call{Caller: "desk/1", RunID: "-run", ApprovedBy: by}, nil)
}

// Params returns the shape of an object with the given properties, as JSON.
func Params(t testing.TB, properties string) schema.Shape {
	t.Helper()
	object := `{"type":"object","additionalProperties":false,"properties":` + properties + `}`
	compiled, err := schema.Compile([]byte(object))
	if err != nil {
		t.Fatal(err)
	}
	return compiled.Shape()
}

// Arguments reads any JSON object as a call's arguments.
func Arguments(t testing.TB, text string) schema.Arguments {
	t.Helper()
	anything, err := schema.Compile([]byte(`{"type":"object","additionalProperties":true}`))
	if err != nil {
		t.Fatal(err)
	}
	args, err := anything.Prepare([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return args
}

// Call checks and runs a call, which is the one in ctx if there is any. It returns the result's
// text, or "invalid: ", "tool-error: " or "failed: " and the error's.
func Call(ctx context.Context, t testing.TB, r backend.Runner, arguments string) string {
	t.Helper()
	args := Arguments(t, arguments)
	if r.Check != nil {
		if err := r.Check(args); err != nil {
			return "invalid: " + err.Error()
		}
	}
	call := registry.CallFrom(ctx)
	call.ID = CallID
	result, err := r.Handler(registry.NewContext(ctx, call, nil), args)
	if _, deliberate := errors.AsType[*registry.ToolError](err); deliberate {
		return "tool-error: " + err.Error()
	}
	if err != nil {
		return "failed: " + err.Error()
	}
	return result.String()
}

// Expect fails the test unless got is want, in which "..." stands for any text.
func Expect(t testing.TB, got, want string) {
	t.Helper()
	pieces := strings.Split(want, "...")
	rest, ok := strings.CutPrefix(got, pieces[0])
	for i := 1; ok && i < len(pieces)-1; i++ {
		_, rest, ok = strings.Cut(rest, pieces[i])
	}
	if len(pieces) == 1 && got != want || !ok || len(pieces) > 1 && !strings.HasSuffix(rest, pieces[len(pieces)-1]) {
		t.Errorf("\n got: %.2000s\nwant: %s", got, want)
	}
}

// ExpectMistakes fails the test unless err is exactly the wanted
// [backend.SettingErrors], each matched as by [Expect].
func ExpectMistakes(t testing.TB, err error, want ...string) {
	t.Helper()
	mistakes, _ := errors.AsType[backend.SettingErrors](err)
	if len(mistakes) != len(want) {
		t.Fatalf("got %v\nwant %q", err, want)
	}
	for i, mistake := range mistakes {
		Expect(t, mistake.Error(), want[i])
	}
}
