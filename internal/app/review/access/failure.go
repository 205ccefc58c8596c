package access

import (
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/mcptools/mcp-tools/internal/app/review/visible"
	"github.com/mcptools/mcp-tools/schema"
	"github.com/mcptools/mcp-tools/store"
)

// This file words what went wrong with a request to the API.

const (
	maxRefusalBytes = 1 << 20
	// maxQuoted is how many characters of another program's reply are shown.
	maxQuoted = 200
)

// ErrSignedOut means that the server does not take the token, so that trying again cannot help.
var ErrSignedOut = errors.New("the server does not take the token")

// A refusal is an error as the API sends it.
type refusal struct {
	Kind     string           `json:"kind"`
	Message  string           `json:"message"`
	Problems []schema.Problem `json:"problems"`
}

var errorsByKind = map[string]error{
	"unauthenticated": ErrSignedOut,
	"not-a-reviewer":  ErrSignedOut,
	"not-allowed":     store.ErrNotAllowed,
	"already-voted":   store.ErrAlreadyVoted,
	"edited-since":    store.ErrEditedSince,
	"bad-grant":       store.ErrBadGrant,
	"not-inbox":       store.ErrNotInbox,
	"damaged":         store.ErrDamaged,
}

func (r *refusal) Error() string { return r.Message }
func (r *refusal) Unwrap() error { return errorsByKind[r.Kind] }

// failureOf explains a reply that is not a success.
func (s *Remote) failureOf(reply *http.Response) error {
	if location, err := reply.Location(); err == nil && reply.StatusCode/100 == 3 {
		return s.redirected(location)
	}
	body, _ := io.ReadAll(io.LimitReader(reply.Body, maxRefusalBytes)) // The status says enough without it.
	var sent struct{ Error refusal }
	if json.Unmarshal(body, &sent) != nil || sent.Error.Kind == "" {
		return s.foreignFailure(reply, string(body))
	}
	refused := &sent.Error
	refused.Message = s.shown(refused.Message)
	switch {
	case len(refused.Problems) > 0:
		return &schema.ArgumentsError{Problems: refused.Problems}
	case errors.Is(refused, ErrSignedOut):
		return fmt.Errorf("%s refused %s: %w; set it to a reviewer's token", s.address, TokenVariable, refused)
	}
	return refused
}

func (s *Remote) redirected(to *url.URL) error {
	elsewhere := url.URL{Scheme: to.Scheme, Host: to.Host}
	elsewhere.Path, _, _ = strings.Cut(to.Path, "/approvals/api/")
	return fmt.Errorf("%s redirects to %s, and a token never follows a redirect; "+
		"if that is the server, give it as --server", s.address, visible.Cut(s.shown(elsewhere.String()), maxQuoted))
}

// foreignFailure explains a failure that is not the API's: a proxy's, say, or another site's.
func (s *Remote) foreignFailure(reply *http.Response, body string) error {
	said := strings.TrimSpace(fmt.Sprint(reply.StatusCode, " ", http.StatusText(reply.StatusCode)))
	contentType := reply.Header.Get("Content-Type")
	isText := contentType == "" || strings.HasPrefix(contentType, "text/plain")
	if body = strings.TrimSpace(body); isText && body != "" {
		said += " (" + visible.Cut(s.shown(body), maxQuoted) + ")"
	}
	if reply.StatusCode == http.StatusNotFound {
		return s.notTheAPI(said)
	}
	return fmt.Errorf("%s answered %s", s.address, said)
}

func (s *Remote) notTheAPI(answer string) error {
	return fmt.Errorf("%s answered %s, so it is not the address of `mcp-tools serve --http`; "+
		"give what comes before /approvals or /mcp", s.address, answer)
}

// unreachable explains a request that got no reply.
func (s *Remote) unreachable(err error) error {
	advice := "check the address, and that the server is running"
	failed, ok := errors.AsType[*url.Error](err)
	switch {
	case ok && failed.Timeout():
		return fmt.Errorf("%s did not answer in time; %s", s.address, advice)
	case errors.Is(err, http.ErrSchemeMismatch):
		advice = "write http:// for a server without TLS"
	case errors.As(err, new(*tls.CertificateVerificationError)):
		advice = "for a private authority, set SSL_CERT_FILE to its certificate"
	}
	if ok {
		err = failed.Err
	}
	return fmt.Errorf("cannot reach %s: %s; %s", s.address, s.shown(err.Error()), advice)
}

// unreadable explains a success whose body could not be decoded.
func (s *Remote) unreadable(err error) error {
	if errors.As(err, new(*json.SyntaxError)) || errors.As(err, new(*json.UnmarshalTypeError)) {
		return s.notTheAPI("with something other than the API's JSON")
	}
	return fmt.Errorf("the answer of %s broke off: %s", s.address, s.shown(err.Error()))
}

// shown makes another program's words fit for a terminal. They may repeat the token.
func (s *Remote) shown(text string) string {
	return visible.Text(strings.ReplaceAll(text, s.token, "[token]"))
}
