// Package httpcall is the backend that sends an HTTP request.
package httpcall

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/app/backend/oauth"
	"github.com/mcptools/mcp-tools/internal/app/manifest"
	"github.com/mcptools/mcp-tools/internal/retryafter"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
)

var (
	methodsWithBody = []string{"POST", "PUT", "PATCH"}
	methods         = append([]string{"GET", "HEAD", "DELETE", "OPTIONS"}, methodsWithBody...)
)

type tool struct {
	method  string
	address address
	headers headers
	cookies pairs
	styles  map[string]Style
	oauth   *oauth.Client
	// fixedInBody are those of fixed that go into the body.
	fixed, fixedInBody fixedArguments

	body           body // nil for none
	bodyIsArgument bool
	encoding       Encoding

	envelope   envelope
	repeatable bool
	maxOutput  int
}

// New returns the runner of a tool whose arguments have the shape params. Its
// error is [backend.SettingErrors].
func New(s Settings, params schema.Shape) (backend.Runner, error) {
	diags := &backend.Diagnostics{Params: params, Supplied: slices.Collect(maps.Keys(s.Fixed))}
	t := &tool{
		method:         parseMethod(s, diags),
		address:        parseAddress(s, diags),
		headers:        parseHeaders(s.Headers, diags),
		cookies:        parsePairs("cookies", s.Cookies, diags),
		styles:         s.Styles,
		oauth:          s.OAuth,
		fixed:          s.Fixed,
		fixedInBody:    fixedArguments(s.Fixed).without(usedNames(s)),
		bodyIsArgument: s.BodyFrom == BodyArgument,
		encoding:       s.Encoding,
		envelope:       parseEnvelope(s, diags),
		repeatable:     s.Repeatable,
		maxOutput:      s.MaxOutput,
	}
	t.body = t.chooseBody(s, diags)
	switch {
	case t.body == nil:
	case s.Encoding.isJSON():
		t.headers.diagnoseForJSON(diags)
	default:
		t.headers.diagnoseForForm(s.Encoding, diags)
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

func (t *tool) run(ctx context.Context, args schema.Arguments) (registry.Result, error) {
	req, err := t.request(ctx, args)
	if err != nil {
		return registry.Result{}, err
	}
	if err := t.oauth.Authorize(ctx, req.Header); err != nil {
		return registry.Result{}, err
	}
	client := backend.HTTPClient(t.repeatable)
	isWrite := t.method != http.MethodGet && t.method != http.MethodHead
	if t.envelope.pointsOnward && !isWrite {
		returnRefusedRedirects(client)
	}
	redirects := backend.WatchRedirects(client)
	result, err := t.exchange(client, req, redirects)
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
	t.oauth.Inspect(resp)
	if t.envelope.isPointer(resp) {
		return t.envelope.wrap(resp, registry.Result{}), nil
	}
	if resp.StatusCode/100 != 2 {
		return registry.Result{}, t.statusError(resp)
	}
	result, err := readResult(resp, t.maxOutput)
	switch {
	case err == nil:
		return t.envelope.wrap(resp, result), nil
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
	wait := retryafter.Read(resp.Header)
	switch {
	case resp.StatusCode == http.StatusTooManyRequests && wait > 0:
		const message = "%s\nThe server asks for a pause of %s before the next request."
		return registry.RetryAfter(registry.Errorf(message, description, wait), wait)
	case resp.StatusCode == http.StatusTooManyRequests:
		return registry.RetryAfter(registry.Errorf("%s", description), 0)
	case resp.StatusCode/100 == 4:
		return registry.Errorf("%s", description)
	}
	return registry.RetryAfter(fmt.Errorf("the server answered %s", description), wait)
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
