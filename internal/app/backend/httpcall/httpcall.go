// Package httpcall is the backend that sends an HTTP request.
package httpcall

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/app/manifest"
	"github.com/mcptools/mcp-tools/internal/app/manifest/placeholder"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
)

// Settings describe an HTTP tool.
type Settings struct {
	// Method is by default GET, or POST when there is a Body.
	Method string
	URL    placeholder.Template
	// A header or query parameter whose argument is absent is left out.
	Headers, Query map[string]placeholder.Template
	// Body is JSON whose strings are templates. Without one, POST, PUT and PATCH
	// send the arguments that are used nowhere else.
	Body json.RawMessage
	// MaxOutput is how many bytes of the response are read.
	MaxOutput int
	// Repeatable says that the request does no harm if it arrives twice, which
	// lets calls share connections.
	Repeatable bool
}

var (
	methodsWithBody = []string{"POST", "PUT", "PATCH"}
	methods         = append([]string{"GET", "HEAD", "DELETE", "OPTIONS"}, methodsWithBody...)
)

const userAgent = "mcp-tools"

type tool struct {
	method     string
	address    address
	headers    headers
	body       body // nil for none
	repeatable bool
	maxOutput  int
}

// New returns the runner of a tool whose arguments have the shape params. Its
// error is [backend.SettingErrors].
func New(s Settings, params schema.Shape) (backend.Runner, error) {
	diags := &backend.Diagnostics{Params: params}
	t := &tool{
		method:     parseMethod(s, diags),
		address:    parseAddress(s, diags),
		headers:    parseHeaders(s.Headers, diags),
		repeatable: s.Repeatable,
		maxOutput:  s.MaxOutput,
	}
	switch {
	case s.Body != nil:
		t.body = parseBody(s.Body, diags)
		diags.Unused("{{%s}}")
	case !slices.Contains(methodsWithBody, t.method):
		diags.Unused("{{%s}}")
	case t.headers.denyJSON() && !leavesArguments(s, params):
		// There is nothing to send, and "{}" is not of the declared type.
	default:
		t.body = remainingArguments(s)
	}
	if t.body != nil {
		t.headers.diagnoseForJSON(diags)
	}
	return diags.Runner(t.run, t.check, t.effect)
}

func parseMethod(s Settings, diags *backend.Diagnostics) string {
	if s.Method == "" && s.Body != nil {
		return http.MethodPost
	}
	method := strings.ToUpper(cmp.Or(s.Method, http.MethodGet))
	if !slices.Contains(methods, method) {
		diags.Addf([]string{"method"}, "%q is not an HTTP method; %s", s.Method, manifest.Advice(method, methods))
	}
	return method
}

func (t *tool) check(args schema.Arguments) error {
	_, _, err := t.head(args)
	return err
}

// head fills the parts of the request that cannot carry every value.
func (t *tool) head(args schema.Arguments) (string, http.Header, error) {
	var refusals backend.Refusals
	target, header := t.address.fill(args, &refusals), t.headers.fill(args, &refusals)
	if t.body != nil {
		t.headers.checkForJSON(args, &refusals)
	}
	return target, header, refusals.Err()
}

func (t *tool) request(ctx context.Context, args schema.Arguments) (*http.Request, error) {
	target, header, err := t.head(args)
	if err != nil {
		return nil, err
	}
	var content []byte
	if t.body != nil {
		content = t.body(args)
	}
	req, err := http.NewRequestWithContext(ctx, t.method, target, bytes.NewReader(content))
	if err != nil {
		return nil, backend.WithoutURL(err)
	}
	req.Header, req.Host = header, cmp.Or(header.Get("Host"), req.Host)
	if !strings.EqualFold(header.Get("Accept-Encoding"), "identity") {
		header.Del("Accept-Encoding") // Then net/http asks for gzip, and not for what could not be unpacked.
	}
	backend.SetDefault(header, "User-Agent", userAgent)
	backend.SetDefault(header, "Idempotency-Key", registry.CallFrom(ctx).ID)
	if content != nil {
		backend.SetDefault(header, "Content-Type", "application/json")
	}
	return req, nil
}

func (t *tool) run(ctx context.Context, args schema.Arguments) (registry.Result, error) {
	req, err := t.request(ctx, args)
	if err != nil {
		return registry.Result{}, err
	}
	client := backend.HTTPClient(t.repeatable)
	redirects := backend.WatchRedirects(client)
	result, err := t.exchange(client, req, redirects)
	isWrite := t.method != http.MethodGet && t.method != http.MethodHead
	mayBeRetried := t.repeatable && !redirects.Stopped
	if err != nil && isWrite && redirects.Status != 0 && !mayBeRetried {
		return registry.Result{}, backend.RedirectedWrite(t.method, redirects.Status, forModel(err))
	}
	return result, err
}

func (t *tool) exchange(client *http.Client, req *http.Request, seen *backend.Redirects) (registry.Result, error) {
	resp, err := client.Do(req)
	if err != nil {
		return registry.Result{}, fmt.Errorf("send the %s request: %w", t.method, backend.WithoutURL(err))
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return registry.Result{}, t.statusError(resp)
	}
	result, err := readResult(resp, t.maxOutput)
	switch {
	case err == nil:
		return result, nil
	case t.repeatable || seen.Status == http.StatusSeeOther:
		return registry.Result{}, fmt.Errorf("read the response: %w", err)
	}
	return registry.Result{}, registry.Errorf("the server accepted the request (%s), but its answer could not be "+
		"read: %s. Do not repeat a request that changes something", status(resp), forModel(err))
}

// statusError is the error for a response that is no success.
func (t *tool) statusError(resp *http.Response) error {
	description := status(resp)
	if excerpt := readExcerpt(resp, t.maxOutput); excerpt != "" {
		description += ": " + excerpt
	}
	if resp.StatusCode/100 == 4 {
		return registry.Errorf("%s", description)
	}
	return fmt.Errorf("the server answered %s", description)
}

// forModel returns what a model may read of err. A 5xx's body and the network's addresses are not for it.
func forModel(err error) string {
	if refusal, ok := errors.AsType[*registry.ToolError](err); ok {
		return refusal.Message
	}
	if refusal, ok := errors.AsType[backend.RedirectRefusal](err); ok {
		return refusal.Error()
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return "it broke off"
	}
	return "no usable answer came"
}
