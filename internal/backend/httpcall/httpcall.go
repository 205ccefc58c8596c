// Package httpcall is the backend that sends an HTTP request.
package httpcall

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/mcptools/mcp-tools/internal/backend"
	"github.com/mcptools/mcp-tools/internal/placeholder"
	"github.com/mcptools/mcp-tools/internal/suggest"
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
	methodsWithBody = []string{http.MethodPost, http.MethodPut, http.MethodPatch}
	methods         = append([]string{http.MethodGet, http.MethodHead, http.MethodDelete, http.MethodOptions}, methodsWithBody...)
)

type tool struct {
	method    string
	address   address
	headers   headers
	body      body // nil for none
	client    *http.Client
	maxOutput int
}

// New returns the runner of a tool whose arguments have the shape params. Its
// error joins a [*backend.SettingError] for each mistake.
func New(s Settings, params schema.Shape) (backend.Runner, error) {
	review := &backend.Review{Params: params}
	t := &tool{
		method:    parseMethod(s, review),
		address:   parseAddress(s.URL, s.Query, review),
		headers:   parseHeaders(s.Headers, review),
		client:    backend.HTTPClient(s.Repeatable),
		maxOutput: s.MaxOutput,
	}
	switch {
	case s.Body != nil:
		t.body = parseBody(s.Body, review)
		t.headers.reviewBodyType(review)
		review.Unused("{{%s}}")
	case slices.Contains(methodsWithBody, t.method):
		t.body = remainingArguments(s)
	default:
		review.Unused("{{%s}}")
	}
	return review.Runner(t.run, t.check)
}

func parseMethod(s Settings, review *backend.Review) string {
	if s.Method == "" && s.Body != nil {
		return http.MethodPost
	}
	method := strings.ToUpper(cmp.Or(s.Method, http.MethodGet))
	if !slices.Contains(methods, method) {
		advice := "use one of " + strings.Join(methods, ", ")
		if nearest := suggest.Nearest(method, methods); nearest != "" {
			advice = "did you mean " + nearest + "?"
		}
		review.Addf([]string{"method"}, "%q is not an HTTP method; %s", s.Method, advice)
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
	setDefault(header, "User-Agent", "mcp-tools")
	setDefault(header, "Idempotency-Key", registry.CallFrom(ctx).ID)
	if content != nil {
		setDefault(header, "Content-Type", "application/json")
	}
	return req, nil
}

func setDefault(header http.Header, name, value string) {
	if header[name] == nil && value != "" {
		header.Set(name, value)
	}
}

func (t *tool) run(ctx context.Context, args schema.Arguments) (registry.Result, error) {
	req, err := t.request(ctx, args)
	if err != nil {
		return registry.Result{}, err
	}
	resp, err := t.client.Do(req)
	if err != nil {
		return registry.Result{}, fmt.Errorf("send the %s request: %w", t.method, backend.WithoutURL(err))
	}
	defer resp.Body.Close()
	output, err := backend.ReadOutput(resp.Body, t.maxOutput)
	switch class := resp.StatusCode / 100; {
	case class == 4:
		return registry.Result{}, registry.Errorf("%s", describe(resp, output))
	case class != 2:
		return registry.Result{}, fmt.Errorf("the server answered %s", describe(resp, output))
	case err != nil:
		return registry.Result{}, fmt.Errorf("read the response: %w", err)
	}
	return output.Result(), nil
}

func describe(resp *http.Response, output *backend.Output) string {
	status := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", resp.StatusCode, http.StatusText(resp.StatusCode)))
	if excerpt := output.Excerpt(); excerpt != "" {
		return status + ": " + excerpt
	}
	return status
}
