package httpcall_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"go.opentelemetry.io/otel/trace"

	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/internal/app/catalog"
	"github.com/mcptools/mcp-tools/internal/testkit/backendtest"
	"github.com/mcptools/mcp-tools/internal/testkit/manifesttest"
)

// open loads a read-only tool `t` with one retry. keys are those of its `http`, beside the URL of handler.
func open(t *testing.T, handler http.HandlerFunc, keys string) (*catalog.Set, error) {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	const format = "tools: [{name: t, description: d, read_only: true, retries: 1, " +
		"params: {a: {optional: true}, b: {optional: true}}, http: {url: '%s', %s}}]"
	return manifesttest.Open(t, t.TempDir(), map[string]string{"tools.yaml": fmt.Sprintf(format, server.URL, keys)})
}

func call(ctx context.Context, t *testing.T, handler http.HandlerFunc, keys, arguments string) string {
	t.Helper()
	set, err := open(t, handler, keys)
	if err != nil {
		t.Fatal(err)
	}
	e, err := executor.New(set.Registry, set.Options)
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close(ctx)
	result, err := e.Call(ctx, executor.Request{Tool: "t", Arguments: []byte(arguments)})
	if err != nil {
		return err.Error()
	}
	return result.String()
}

// readForm answers with the form as net/http reads it.
func readForm(w http.ResponseWriter, r *http.Request) {
	_ = r.ParseMultipartForm(1 << 20) // It reads the other kind of form too, and then reports that.
	fmt.Fprint(w, r.Method, " ", r.PostForm)
	if file, header, err := r.FormFile("file"); err == nil {
		content, _ := io.ReadAll(file)
		fmt.Fprintf(w, " %s %s %q", header.Filename, header.Header.Get("Content-Type"), content)
	}
}

func TestForms(t *testing.T) {
	const upload = `multipart: {n: "{{a}}", file: {filename: r.png, content_type: image/png, base64: "{{b}}"}}`
	for _, c := range []struct{ keys, arguments, want string }{
		{`form: {x: "{{a}}", y: "is {{b}}", z: 1}`, `{"a":"1&z=2 é"}`, "POST map[x:[1&z=2 é] z:[1]]"},
		{`form: {x: "{{a}}", y: {k: "{{b}}"}}`, `{"a":[1,2],"b":[{"n":true}]}`, "POST map[x:[1 2] y[k][0][n]:[true]]"},
		{`form: {x: "{{a}}"}`, `{"a":{"k][admin":1}}`, "...no key may contain [ or ]..."},
		{upload, `{"a":"\r\n--x","b":"AAE="}`, "POST map[n:[\r\n--x]] r.png image/png \"\\x00\\x01\""},
		{upload, `{"a":"no file"}`, "POST map[n:[no file]]"},
		{`multipart: {file: {text: "{{a}}"}}`, `{"a":"/etc/hostname"}`,
			`POST map[] file application/octet-stream "/etc/hostname"`},
	} {
		backendtest.Expect(t, call(t.Context(), t, readForm, c.keys, c.arguments), c.want)
	}
}

func TestMistakesInForms(t *testing.T) {
	for keys, want := range map[string]string{
		`form: {x: 1}, body: {}`:                        "...a request has one body...",
		`form: "{{a}}"`:                                 "...`form` must be a mapping...",
		`form: {x: "{{c}}"}`:                            "...{{c}} names no parameter...",
		`multipart: {f: {filename: "{{a}}"}}`:           "...a file needs its content...",
		`multipart: {f: {text: x, path: "{{a}}"}}`:      `...unknown key "path" in a file...`,
		`form: {x: 1}, headers: {Content-Type: a/json}`: "...the body is sent as plain application/x-www-form...",
		`response: {headers: ["Link: next"]}`:           "...cannot name a header...",
	} {
		_, err := open(t, readForm, keys)
		backendtest.Expect(t, fmt.Sprint(err), want)
	}
}

func TestResponseHeaders(t *testing.T) {
	answer := func(w http.ResponseWriter, r *http.Request) {
		w.Header()["Link"] = []string{"<a>", "<b>"}
		fmt.Fprint(w, r.URL.Query().Get("say"))
	}
	const keys = `query: {say: "{{a}}"}, response: {headers: [link, ETag]}`
	for arguments, body := range map[string]string{`{"a":"[1]"}`: `[1]`, `{"a":"one"}`: `"one"`, `{}`: `""`} {
		backendtest.Expect(t, call(t.Context(), t, answer, keys, arguments),
			`{"status":200,"headers":{"link":"<a>, <b>"},"body":`+body+`}`)
	}
}

func TestABusyServerIsTriedAgainUnlessItAsksForTooLong(t *testing.T) {
	for _, c := range []struct {
		status           int
		retryAfter, want string
	}{
		{http.StatusTooManyRequests, "", "second"},
		{http.StatusServiceUnavailable, "0", "second"},
		{http.StatusTooManyRequests, "3600", "...HTTP 429...asks for a pause of 1h0m0s..."},
		{http.StatusServiceUnavailable, "3600", "...failed..."},
		{http.StatusConflict, "0", "...HTTP 409..."},
	} {
		var requests atomic.Int32
		busyOnce := func(w http.ResponseWriter, _ *http.Request) {
			if requests.Add(1) == 1 {
				w.Header().Set("Retry-After", c.retryAfter)
				w.WriteHeader(c.status)
				return
			}
			fmt.Fprint(w, "second")
		}
		backendtest.Expect(t, call(t.Context(), t, busyOnce, "", `{}`), c.want)
	}
}

func TestTheTraceGoesOn(t *testing.T) {
	span := trace.NewSpanContext(trace.SpanContextConfig{TraceID: trace.TraceID{15: 1}, SpanID: trace.SpanID{2}})
	answer := func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Header.Get("Traceparent")) }
	traced := trace.ContextWithRemoteSpanContext(t.Context(), span)
	backendtest.Expect(t, call(traced, t, answer, "", `{}`), "00-00000000000000000000000000000001-...")
	backendtest.Expect(t, call(t.Context(), t, answer, "", `{}`), "")
}
