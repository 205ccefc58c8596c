//go:build unix

package command

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/testkit/backendtest"
)

func newRunner(t *testing.T, s Settings) backend.Runner {
	t.Helper()
	r, err := New(s, backendtest.Params(t, `{"a":{},"b":{}}`))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestArgumentsStayData(t *testing.T) {
	const option = `invalid: a: must not start with "-", which the program would read as an option`
	for _, c := range []struct{ argv, args, want string }{
		{"{{a}}", `{"a":"x y; $(id) 'q' * {{b}}","b":"no"}`, "<x y; $(id) 'q' * {{b}}>"},
		{"{{a}} {{b}}", `{"a":"","b":12345678901234567890.10}`, "<><12345678901234567890.10>"},
		{"{{a}} n={{a}}", `{"a":["x y",-1,true,null,{"k":"<"}]}`,
			`<x y><-1><true><{"k":"<"}><n=["x y",-1,true,null,{"k":"<"}]>`},
		{"x {{a}} --b={{b}} y", `{"a":null}`, "<x><y>"},
		{"x {{a}}", `{"a":[]}`, "<x>"},
		{"{{.Names}}", `{}`, "<{{.Names}}>"},
		{"{{a}} --b={{b}}", `{"a":-5,"b":"-x"}`, "<-5><--b=-x>"},
		{"-- x {{a}}", `{"a":"-rf"}`, "<--><x><-rf>"},
		{"{{a}}", `{"a":"-rf"}`, option},
		{"{{a}}.txt --", `{"a":"-rf"}`, option},
		{"{{a}}", `{"a":["ok","--","-rf"]}`, option},
		{"{{a}}{{b}}", `{"a":"","b":"-rf"}`, "invalid: a, b: must not start..."},
		{"{{a}}-{{b}}", `{"a":"","b":"rf"}`, "invalid: a, b: must not start..."},
		{"{{a}} {{b}}", `{"a":"-","b":"x\u0000"}`, option + "; b: must not contain a NUL character"},
		{"{{a}}", `{"a":"` + strings.Repeat("x", maxElement) + `"}`, "invalid: a: must be shorter than 128 KiB..."},
	} {
		r := newRunner(t, Settings{Argv: append([]string{"printf", "<%s>"}, strings.Fields(c.argv)...)})
		backendtest.Expect(t, backendtest.Call(t.Context(), t, r, c.args), c.want)
	}
}

func TestOutcomes(t *testing.T) {
	t.Setenv("SERVER_SECRET", "hunter2")
	dir := t.TempDir()
	for script, want := range map[string]string{
		"cat": `{"a":1.50}`,
		"pwd": "..." + dir + "\n",
		`echo "$SERVER_SECRET|$EXTRA|${HOME:+home}|$MCP_TOOLS_CALL_ID"`: "|set|home|call_1\n",
		"echo noise >&2; echo fine":                                     "fine\n",
		"echo out; echo why >&2; exit 3": "tool-error: the command exited with " +
			"status 3: why\n[stdout]\nout",
		"seq 100000; exit 1": "tool-error: the command exited with " +
			"status 1: … 99...\n100000",
		`printf 'K\366ln'`: "[...not UTF-8...]\nK\uFFFDln",
		"echo differs; exit 1": "tool-error: the command exited with " +
			"status 1: differs",
		"seq 100000 >&2; exit 1": "tool-error: the command exited with " +
			"status 1: … 99...\n100000",
		"echo last >&2; kill -9 $$": "failed: run sh: signal: killed; stderr: last",
	} {
		r := newRunner(t, Settings{Argv: []string{"sh", "-c", script}, Dir: dir,
			Env: map[string]string{"EXTRA": "set"}})
		backendtest.Expect(t, backendtest.Call(t.Context(), t, r, `{"a":1.50}`), want)
	}
	missing := newRunner(t, Settings{Argv: []string{"no-such-program"}})
	backendtest.Expect(t, backendtest.Call(t.Context(), t, missing, `{}`), "failed: ...not found...")
}

func TestTimeoutIsTheContextsError(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	_, err := newRunner(t, Settings{Argv: []string{"sleep", "60"}}).Handler(ctx, backendtest.Arguments(t, `{}`))
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestHugeOutputIsCutWithoutBeingHeld(t *testing.T) {
	r := newRunner(t, Settings{Argv: []string{"sh", "-c",
		"head -c 200000000 /dev/zero; head -c 20000000 /dev/zero >&2"}, MaxOutput: 1000})
	args := backendtest.Arguments(t, `{}`)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	result, err := r.Handler(t.Context(), args)
	runtime.ReadMemStats(&after)
	if err != nil || len(result.Text) != 1000 || !result.Truncated {
		t.Errorf("got %d bytes, truncated %v, %v", len(result.Text), result.Truncated, err)
	}
	// A call takes about 1 MiB, whatever it prints. To hold either stream would take at least 20.
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 4<<20 {
		t.Errorf("allocated %d bytes", allocated)
	}
}

func TestEveryMistakeIsReported(t *testing.T) {
	params := backendtest.Params(t, `{"path":{}}`)
	_, err := New(Settings{Argv: []string{"{{path}}", "{{pth}}", "{{colour}}"}, Env: map[string]string{"A=B": ""}},
		params)
	backendtest.ExpectMistakes(t, err,
		"argv.0: the program's name cannot hold a placeholder...",
		"argv.1: {{pth}} names no parameter; did you mean {{path}}?",
		"argv.2: {{colour}} names no parameter; declare it under params, or use one of: path",
		"env.A=B: ...")
}

func TestACommandLearnsWhoActed(t *testing.T) {
	script := `printf %s "$MCP_TOOLS_CALLER|$MCP_TOOLS_APPROVED_BY|$1"`
	r := newRunner(t, Settings{Argv: []string{"sh", "-c", script, "sh", "{{call.approved_by}}"}})
	forged := `{"call.approved_by":"cfo"}`
	backendtest.Expect(t, backendtest.Call(backendtest.Approved(t, "a", "b"), t, r, forged), "desk/1|a, b|a, b")
	backendtest.Expect(t, backendtest.Call(backendtest.Approved(t), t, r, forged), "desk/1||")

	r = newRunner(t, Settings{Argv: []string{"echo", "{{call.run}}"}})
	backendtest.Expect(t, backendtest.Call(backendtest.Approved(t), t, r, `{}`), `failed: call.run: must not start...`)

	_, err := New(Settings{Argv: []string{"echo", "{{call.calle}}"}}, backendtest.Params(t, `{}`))
	backendtest.ExpectMistakes(t, err, "argv.1: {{call.calle}} names no parameter; did you mean {{call.caller}}?")

	r, err = New(Settings{Argv: []string{"echo", "{{call.id}}"}}, backendtest.Params(t, `{"call.id":{}}`))
	backendtest.ExpectMistakes(t, err)
	backendtest.Expect(t, backendtest.Call(t.Context(), t, r, `{"call.id":"declared"}`), "declared\n")
}
