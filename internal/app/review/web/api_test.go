package web_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/app/review/web"
	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/store"
	"github.com/mcptools/mcp-tools/store/sqlstore"
)

// send makes a request such as "GET me". headers are names and values in turn.
func (f *fixture) send(token, route, body string, headers ...string) *httptest.ResponseRecorder {
	method, path, _ := strings.Cut(route, " ")
	r := httptest.NewRequest(method, "http://localhost/approvals/api/"+path, strings.NewReader(body))
	if token != "" {
		r.Header.Set("Authorization", "Bearer "+token)
	}
	for pair := range slices.Chunk(headers, 2) {
		r.Header.Set(pair[0], pair[1])
	}
	w := httptest.NewRecorder()
	f.handler.ServeHTTP(w, r)
	return w
}

func want(t *testing.T, w *httptest.ResponseRecorder, status int, parts ...string) {
	t.Helper()
	if w.Code != status {
		t.Errorf("status %d, want %d: %s", w.Code, status, w.Body)
	}
	contains(t, w.Body.String(), parts...)
}

func TestEveryRouteNeedsAReviewer(t *testing.T) {
	f := setup(t)
	id := f.ask(invoice).id
	for _, route := range []string{
		"GET me", "GET requests", "GET requests/" + id, "GET log", "GET nowhere", "OPTIONS requests",
		"POST requests/" + id + "/approve", "POST requests/" + id + "/deny", "POST requests/" + id + "/revoke",
	} {
		for token, status := range map[string]int{"": 401, "guessed-token": 401, agentToken: 403} {
			w := f.send(token, route, "")
			want(t, w, status)
			if challenged := w.Header().Get("WWW-Authenticate") != ""; challenged != (status == 401) {
				t.Errorf("%s with %q: headers %v", route, token, w.Header())
			}
		}
		want(t, f.send("", route+"?token="+financeToken, "", "Cookie", "token="+financeToken), 401)
	}
	f.wantState(id, store.Pending)
	contains(t, f.logs.String(), "not one of those configured", "who is not a reviewer", "send a reviewer's token")
	if strings.Contains(f.logs.String(), "-token") {
		t.Errorf("a token was logged:\n%s", f.logs.String())
	}

	f.handler = web.New(f.store, web.Options{Logger: slog.New(slog.DiscardHandler)})
	want(t, f.send(financeToken, "GET requests", ""), 401)
}

func TestNobodyDecidesTheirOwnRequest(t *testing.T) {
	f := setup(t)
	id := f.ask(invoice).id
	for _, step := range []string{"approve", "deny", "revoke"} {
		want(t, f.send(bothToken, "POST requests/"+id+"/"+step, ""), 403, "own-request")
	}
	f.wantState(id, store.Pending)
	contains(t, f.logs.String(), "another reviewer must decide it")
}

func TestAnotherOriginCannotDecide(t *testing.T) {
	f := setup(t)
	id := f.ask(invoice).id
	route := "POST requests/" + id + "/approve"
	want(t, f.send(financeToken, route, "", "Origin", "http://other.test"), 403, "cross-origin")
	want(t, f.send(financeToken, route, "", "Origin", "http://other.test", "X-Forwarded-Host", "proxy.test"), 403)
	want(t, f.send(financeToken, route, "", "Sec-Fetch-Site", "same-site"), 403)
	f.wantState(id, store.Pending)
	want(t, f.send(financeToken, route, "", "Origin", "http://proxy.test", "X-Forwarded-Host", "proxy.test"), 200)
}

func TestDecisions(t *testing.T) {
	const edit = `{"amount":9007199254740993.10,"customer":"acme"}`
	for _, tt := range []struct{ step, body, state, answer string }{
		{"approve", "", "approved", invoice},
		{"approve", `{"edited_arguments":` + edit + `}`, "approved", edit},
		{"deny", `{"reason":"Paid already."}`, "denied", "Paid already."},
		{"revoke", "{}", "revoked", "approval-denied"},
	} {
		f := setup(t)
		a := f.ask(invoice)
		want(t, f.send(financeToken, "POST requests/"+a.id[:6]+"/"+tt.step, tt.body), 200, `"state":"`+tt.state+`"`,
			`_by":"finance"`)
		contains(t, a.answer(), tt.answer)
		want(t, f.send(financeToken, "POST requests/"+a.id+"/approve", ""), 409, "too-late")
		want(t, f.send(financeToken, "GET requests", ""), 200, "[]")
		want(t, f.send(financeToken, "GET requests?all=true", ""), 200, a.id)
	}
}

func TestBadInputDecidesNothing(t *testing.T) {
	f := setup(t)
	id := f.ask(invoice).id
	approve := "POST requests/" + id + "/approve"
	for _, tt := range []struct {
		route, body string
		status      int
		says        string
	}{
		{approve, `{"edited_arguments":{"customer":"acme","amount":-1}}`, 422, `"path":"amount"`},
		{approve, `{"edited_arguments":{"customer":"a","amount":1,"amount":2}}`, 422, "invalid-edit"},
		{approve, `{"edited_arguments":[]}`, 422, "invalid-edit"},
		{approve, `{"edited_arguments":""}`, 422, "invalid-edit"},
		{approve, `{"arguments":{"customer":"acme","amount":1}}`, 400, `unknown field \"arguments\"`},
		{approve, `{"approved":false}`, 400, "unknown field"},
		{approve, `{"decided_by":"someone"}`, 400, "unknown field"},
		{approve, `{}{}`, 400, "one JSON object"},
		{approve, `null`, 400, "one JSON object"},
		{approve, strings.Repeat(" ", 4<<20+1), 413, "4 MiB"},
		{"GET requests/" + id + "/approve", "", 405, "takes POST"},
		{"POST requests/zz/approve", "", 404, "not-found"},
		{"GET requests?limit=-1", "", 400, "whole number"},
		{"GET requests?state=done", "", 400, "takes all, brief, limit"},
		{"GET log?since=yesterday", "", 400, "since must be"},
		{"GET log?limit=1001", "", 400, "at most 1000"},
		{"GET log?tool=%00", "", 400, "tool must be"},
	} {
		want(t, f.send(financeToken, tt.route, tt.body), tt.status, tt.says)
		f.wantState(id, store.Pending)
	}
}

func TestAnotherManifestsRequestsAreOutOfReach(t *testing.T) {
	billing := setup(t)
	id := setupOn(t, billing.store, "payroll").ask(invoice).id
	want(t, billing.send(financeToken, "GET requests?all=true", ""), 200, "[]")
	for _, route := range []string{
		"GET requests/%s", "POST requests/%s/approve", "POST requests/%s/deny", "POST requests/%s/revoke",
	} {
		want(t, billing.send(financeToken, fmt.Sprintf(route, id), ""), 404)
	}
	billing.wantState(id, store.Pending)

	billing.review(id, approval.Decision{Reason: "Not acme."})
	billing.review(billing.ask(`{"customer":"globex","amount":1}`).id, approval.Decision{})
	log := billing.send(financeToken, "GET log", "")
	if want(t, log, 200, "globex"); strings.Contains(log.Body.String(), "acme") {
		t.Errorf("the log gives away another manifest's request: %s", log.Body)
	}
}

func TestAPollerDownloadsOnlyChanges(t *testing.T) {
	f := setup(t)
	id := f.ask(invoice).id
	f.review(id, approval.Decision{})
	tag := f.send(financeToken, "GET requests?all=true", "").Header().Get("ETag")
	same := f.send(financeToken, "GET requests?all=true", "", "If-None-Match", "W/"+tag)
	if want(t, same, 304); same.Header().Get("X-Store-Time") == "" {
		t.Error("the store's time is missing")
	}
	f.ask(`{"customer":"globex","amount":1}`)
	want(t, f.send(financeToken, "GET requests?all=true", "", "If-None-Match", tag), 200, "globex")
}

func TestLogFiltersAndPages(t *testing.T) {
	f := setup(t)
	for _, tool := range []string{"a", "b", "a", "b", "a"} {
		f.writeLog(calls.Entry{Tool: tool, Outcome: store.OK})
	}
	for query, seqs := range map[string][]int64{
		"": {1, 2, 3, 4, 5}, "tool=b": {2, 4}, "limit=2": {4, 5}, "limit=2&before=4": {2, 3},
		"limit=2&after=0": {1, 2}, "limit=2&after=2": {3, 4}, "outcome=tool-failed": nil,
		"since=2999-01-01T00:00:00Z": nil,
	} {
		var entries []store.Entry
		check(t, json.Unmarshal(f.send(financeToken, "GET log?"+query, "").Body.Bytes(), &entries))
		hasSeq := func(e store.Entry, seq int64) bool { return e.Seq == seq }
		if entries == nil || !slices.EqualFunc(entries, seqs, hasSeq) {
			t.Errorf("%s: got %v, want an array of %v", query, entries, seqs)
		}
	}
}

func TestAFailedStoreIsUnavailable(t *testing.T) {
	st, err := sqlstore.Open(t.Context(), filepath.Join(t.TempDir(), "state.db"))
	check(t, err)
	f := setupOn(t, st, "billing")
	check(t, st.Close())
	for _, route := range []string{"GET requests", "GET log", "POST requests/ab/approve"} {
		want(t, f.send(financeToken, route, ""), 503, "store-unavailable")
	}
}

func TestServeAlone(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	served, page := make(chan error), setup(t).handler
	go func() { served <- web.ServeAlone(ctx, listener, page, slog.New(slog.DiscardHandler)) }()
	for host, status := range map[string]int{
		"localhost:1": 200, "[::1]:1": 200, "127.0.0.1": 200, "rebound.test": 403, "127.0.0.1.rebound.test": 403,
	} {
		r, err := http.NewRequest(http.MethodGet, "http://"+listener.Addr().String()+"/approvals", nil)
		check(t, err)
		r.Host = host
		resp, err := http.DefaultClient.Do(r)
		check(t, err)
		resp.Body.Close()
		if resp.StatusCode != status {
			t.Errorf("Host %s: status %d, want %d", host, resp.StatusCode, status)
		}
		if status == 200 {
			contains(t, resp.Header.Get("Content-Security-Policy"), "default-src 'none'", "frame-ancestors 'none'")
		}
	}
	stop()
	check(t, <-served)
}

func TestCheckLoopback(t *testing.T) {
	for addr, want := range map[string]string{
		":80": "127.0.0.1:80", "localhost:0": "localhost:0", "[::1]:1": "[::1]:1", "0.0.0.0:80": "", "[::]:80": "",
		"host.test:80": "", "80": "",
	} {
		if got, err := web.CheckLoopback(addr); got != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %q, %v; want %q", addr, got, err, want)
		}
	}
}
