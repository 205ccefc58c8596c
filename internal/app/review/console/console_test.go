package console_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/app/review/access"
	"github.com/mcptools/mcp-tools/internal/app/review/console"
	"github.com/mcptools/mcp-tools/internal/app/review/logtext"
	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/internal/calls/storage"
	"github.com/mcptools/mcp-tools/store"
)

// A fixture is a console on a store that can be made to fail. Its output has the logger's too.
type fixture struct {
	*console.Console
	Store *store.Store
	t     *testing.T
	db    *flakyDB

	mu  sync.Mutex
	out strings.Builder
}

type flakyDB struct {
	storage.DB
	down atomic.Bool
}

func (db *flakyDB) Log(ctx context.Context, q storage.LogQuery) ([]storage.Entry, error) {
	if db.down.Load() {
		return nil, errors.New("connection refused")
	}
	return db.DB.Log(ctx, q)
}

func setup(t *testing.T) *fixture {
	f := &fixture{t: t, db: &flakyDB{DB: storage.NewMemory()}}
	logger := slog.New(slog.NewTextHandler(f, nil))
	f.Store = (*store.Store)(calls.New(f.db))
	f.Console = &console.Console{Source: access.Direct{Store: f.Store, Reviewer: "finance"}, Out: f, Logger: logger}
	return f
}

func (f *fixture) Write(p []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.out.Write(p)
}

// printed checks, returns and forgets the output so far.
func (f *fixture) printed(parts ...string) string {
	f.t.Helper()
	f.mu.Lock()
	defer f.mu.Unlock()
	out := f.out.String()
	f.out.Reset()
	for _, part := range parts {
		if !strings.Contains(out, part) {
			f.t.Errorf("%s\nis missing from\n%s", part, out)
		}
	}
	return out
}

func (f *fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) ask(id, caller, arguments string) {
	f.t.Helper()
	w := calls.NewWorker((*calls.Store)(f.Store), f.Logger)
	defer w.Close()
	const input = `{"type":"object","properties":{"amount":{"type":"number","minimum":0},"note":{"type":"string"}}}`
	_, err := w.Open(f.t.Context(), calls.Proposal{
		Identity: calls.Identity{Arguments: id}, Reviewed: true, Inbox: true, Keep: time.Hour,
		Request: approval.Request{
			ID: id, Tool: "pay", Caller: caller, Arguments: json.RawMessage(arguments), Schema: json.RawMessage(input),
		},
	}, calls.Start{})
	f.check(err)
	f.check(w.Leave(f.t.Context(), id, "", calls.GivesUp))
}

func (f *fixture) want(id string, state store.State) *store.Call {
	f.t.Helper()
	call, err := f.Store.Get(f.t.Context(), id)
	if f.check(err); call.State != state {
		f.t.Fatalf("%s is %s, want %s\n%s", id, call.State, state, f.printed())
	}
	return call
}

func (f *fixture) writeLog(n int, tool string) {
	w := calls.NewWorker((*calls.Store)(f.Store), f.Logger)
	defer w.Close()
	for i := range n {
		w.Append(calls.Entry{Time: time.Now(), CallID: fmt.Sprint("call-", i), Tool: tool, Outcome: store.OK})
	}
}

func TestNothingFromTheStoreControlsTheTerminal(t *testing.T) {
	const hostile = "\x1b[2J\u009b\u202e\r"
	for _, asJSON := range []bool{false, true} {
		f, ctx := setup(t), t.Context()
		f.JSON, f.Source = asJSON, access.Direct{Store: f.Store, Reviewer: hostile}
		f.ask("a1", hostile, `{"note":"\u001b[2J`+"\u009b\u202e"+`"}`)
		f.check(f.Watch(ctx, strings.NewReader("q\n"), ""))
		fmt.Fprintln(f, f.Complete(ctx, "a", (*access.Request).AwaitsPeople))
		f.check(f.Decide(ctx, "a", approval.Decision{Reason: hostile}, nil))
		fmt.Fprintln(f, f.Revoke(ctx, "a"))
		f.check(f.List(ctx, store.Filter{All: true}))
		f.check(f.Show(ctx, "a"))
		f.check(f.Log(ctx, store.LogFilter{}, logtext.Formats["table"], false))
		out := f.printed(`\u001b[2J\u009b\u202e`, "already denied by")
		if strings.ContainsAny(out, "\x1b\u009b\u202e\r") {
			t.Errorf("got %q", out)
		}
	}
}

func TestAnAmbiguousPrefixDecidesNothing(t *testing.T) {
	f := setup(t)
	f.ask("a1", "bot", `{}`)
	f.ask("a2", "bot", `{}`)
	if err := f.Decide(t.Context(), "a", approval.Decision{}, nil); !errors.Is(err, store.ErrAmbiguous) {
		t.Errorf("got %v", err)
	}
	f.want("a1", store.Pending)
	f.want("a2", store.Pending)
}

func TestWatchAsksAboutEachRequestInTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := setup(t)
		for _, id := range []string{"d", "c", "b", "a"} {
			f.ask(id, "bot", `{"amount":1}`)
			time.Sleep(time.Second)
		}
		f.check(f.Watch(t.Context(), strings.NewReader("\nwhat\nA\ns\nd\nToo much.\n"), ""))
		f.want("d", store.Approved)
		f.want("c", store.Pending)
		if d := f.want("b", store.Denied).Decision; d.Reason != "Too much." || d.DecidedBy != "finance" {
			t.Errorf("got %+v", d)
		}
		f.want("a", store.Pending)
	})
}

func TestWatchKeepsAPipesAnswersAndEndsWithIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := setup(t)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		time.AfterFunc(5*time.Second, func() { f.ask("a1", "bot", `{}`) })
		if f.check(f.Watch(ctx, strings.NewReader("a\n"), "")); ctx.Err() != nil {
			t.Error("the watch outlived its input")
		}
		f.want("a1", store.Approved)
	})
}

func TestWatchFollowsTheStore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := setup(t)
		in, keys := io.Pipe()
		defer keys.Close()
		go func() {
			if err := f.Watch(t.Context(), in, ""); err != nil {
				t.Error(err)
			}
		}()
		time.Sleep(time.Second)
		f.printed("Waiting for requests")

		f.ask("a1", "bot", `{"amount":1}`)
		time.Sleep(time.Second)
		f.printed("a1", "[a]pprove")

		_, err := f.Store.Review(t.Context(), "a1", approval.Decision{DecidedBy: "audit"})
		f.check(err)
		time.Sleep(time.Second)
		f.printed("Too late: request a1 is already denied by audit")

		f.ask("a2", "bot", `{"amount":2}`)
		time.Sleep(2 * time.Hour)
		f.printed("Too late: request a2 is already expired")
	})
}

func TestWatchEdits(t *testing.T) {
	script := filepath.Join(t.TempDir(), "editor.sh")
	// Each use makes the next change: a refused value, a sound one, then nothing that is an object.
	err := os.WriteFile(script, []byte(`text=$(sed 's/1.10/null/; s/-5/1.10/; s/120/-5/' "$1")
case $text in *null*) text=null;; esac
echo "$text" > "$1"`), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	for _, tt := range []struct {
		editor, keys, says string
		state              store.State
		edit               string
	}{
		{"sh " + script, "e\na\n", "PROBLEM    amount: expected", store.Pending, ""},
		{"sh " + script, "e\ne\n", "1.10", store.Pending, ""},
		{"sh " + script, "e\ne\na\n", "with edited arguments", store.Approved, `{"amount":1.10}`},
		{"sh " + script, "e\ne\ne\na\n", "Not decided: the arguments must be a JSON object", store.Pending, ""},
		{"sh " + script, "e\nu\na\n", "Approved a1 (pay).", store.Approved, ""},
		{"cp /dev/null", "e\na\n", "Not decided: the arguments are not JSON", store.Pending, ""},
		{"true", "e\n", "Nothing was changed", store.Pending, ""},
		{"false", "e\n", "the editor failed", store.Pending, ""},
	} {
		t.Setenv("VISUAL", "")
		t.Setenv("EDITOR", tt.editor)
		f := setup(t)
		f.ask("a1", "bot", `{"amount":120}`)
		f.check(f.Watch(t.Context(), strings.NewReader(tt.keys), ""))
		if d := f.want("a1", tt.state).Decision; d != nil && string(d.EditedArguments) != tt.edit {
			t.Errorf("%q: edited to %s, want %s", tt.keys, d.EditedArguments, tt.edit)
		}
		f.printed(tt.says)
	}
}

func TestLogPrintsAllOrTheNewest(t *testing.T) {
	f := setup(t)
	f.writeLog(2001, "pay")
	for limit, lines := range map[int]int{0: 2001, 3: 3, 1500: 1500} {
		f.check(f.Log(t.Context(), store.LogFilter{Limit: limit}, logtext.Formats["json"], false))
		if got := strings.Count(f.printed(`"call-2000"`), "\n"); got != lines {
			t.Errorf("limit %d: %d lines, want %d", limit, got, lines)
		}
	}
}

func TestFollowMissesNothingOverAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := setup(t)
		f.writeLog(5, "pay")
		go func() {
			filter := store.LogFilter{Tool: "pay", Limit: 2}
			if err := f.Log(t.Context(), filter, logtext.Formats["table"], true); err != nil {
				t.Error(err)
			}
		}()
		synctest.Wait()
		f.db.down.Store(true)
		f.writeLog(10, "pay")
		f.writeLog(10, "other")
		time.Sleep(time.Minute)
		f.db.down.Store(false)
		time.Sleep(time.Second)
		out := f.printed("the store is back")
		if strings.Count(out, "call-") != 12 || strings.Count(out, "connection refused") != 1 {
			t.Errorf("got\n%s", out)
		}
	})
}

func TestParseTime(t *testing.T) {
	now := time.Date(2026, 1, 31, 12, 0, 0, 0, time.FixedZone("", 3600))
	for text, want := range map[string]string{
		"90m": "01-31 09:30", "7d": "01-24 11:00", "2026-01-30": "01-29 23:00", "2026-01-30T09:00:00Z": "01-30 09:00",
		"-1h": "", "7": "", "d": "", "tomorrow": "",
		"yesterday": "01-29 23:00", "Today": "01-30 23:00", "2026-01-30 09:30": "01-30 08:30",
	} {
		got, err := console.ParseTime(text, now)
		if (err != nil) != (want == "") || err == nil && got.UTC().Format("01-02 15:04") != want {
			t.Errorf("%s: got %v, %v; want %s", text, got, err, want)
		}
	}
}
