package httpcall

import (
	"encoding/json"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/plainjson"
	"github.com/mcptools/mcp-tools/registry"
)

// An envelope puts a response's status and some of its headers into the result, where a model will read them.
type envelope struct {
	headers      []string
	pointsOnward bool
}

func parseEnvelope(s Settings, diags *backend.Diagnostics) envelope {
	for i, name := range s.ResponseHeaders {
		if !headerName.MatchString(name) {
			at := []string{"response", "headers", strconv.Itoa(i)}
			diags.Addf(at, "%q cannot name a header; use letters, digits and '-'", name)
		}
	}
	return envelope{headers: s.ResponseHeaders, pointsOnward: s.PointsOnward}
}

var (
	// pagingHeader matches the names that APIs give to a cursor or a count of all items. There is no standard.
	pagingHeader = regexp.MustCompile(
		`(?i)(^|-)(next|cursor|continuation|pagination|total|has-more|content-range)($|-)`)
	nextLink = regexp.MustCompile(`(?i);\s*rel\s*=\s*("[^"]*\b)?next\b`)
)

func pointsOnward(name, value string) bool {
	return value != "" && (name == "Location" || name == "Link" && nextLink.MatchString(value) ||
		pagingHeader.MatchString(name))
}

// wrap returns result as it is if there are no headers to tell of.
func (e envelope) wrap(resp *http.Response, result registry.Result) registry.Result {
	headers := map[string]string{}
	for name, values := range resp.Header {
		value := strings.Join(values, ", ")
		i := slices.IndexFunc(e.headers, func(wanted string) bool { return strings.EqualFold(wanted, name) })
		if i >= 0 {
			headers[e.headers[i]] = value
		} else if e.pointsOnward && pointsOnward(name, value) {
			headers[name] = value
		}
	}
	if len(headers)+len(e.headers) == 0 {
		return result
	}
	body := result.JSON
	if body == nil {
		body = plainjson.Quote(result.Text)
	}
	// The body comes last, so that the headers survive a cut.
	result.Text = ""
	result.JSON, _ = plainjson.Marshal(struct { // All of it is valid JSON.
		Status  int               `json:"status"`
		Headers map[string]string `json:"headers"`
		Body    json.RawMessage   `json:"body"`
	}{resp.StatusCode, headers, body})
	return result
}

// isPointer reports whether the answer to a read is only where to look, as with a download from another host.
func (e envelope) isPointer(resp *http.Response) bool {
	first := resp.Request
	for first.Response != nil {
		first = first.Response.Request
	}
	isRead := first.Method == http.MethodGet || first.Method == http.MethodHead
	return e.pointsOnward && isRead && resp.StatusCode/100 == 3 && resp.Header.Get("Location") != ""
}

// returnRefusedRedirects makes a redirect to another host the client's answer, and not its error.
func returnRefusedRedirects(client *http.Client) {
	check := client.CheckRedirect
	client.CheckRedirect = func(req *http.Request, via []*http.Request) error {
		err := check(req, via)
		if errors.Is(err, backend.ErrOtherHost) {
			return http.ErrUseLastResponse
		}
		return err
	}
}
