package oauth

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"

	"golang.org/x/oauth2"

	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/registry"
)

// An Error says that no token could be had, and so that the request was not sent. It wraps the
// [registry.ToolError] that tells the model so. It quotes nothing that the token endpoint wrote, which might
// repeat the client's secret or hold a token.
type Error struct {
	reason string
	// network is for the log alone, as it names addresses. It may be nil.
	network error
}

func (e *Error) Error() string {
	if e.network != nil {
		return fmt.Sprintf("%v (%v)", e.Unwrap(), e.network)
	}
	return e.Unwrap().Error()
}

func (e *Error) Unwrap() error {
	return registry.Errorf("nothing was sent, because there is no access token: the token endpoint %s", e.reason)
}

// advice has the error codes of RFC 6749, section 5.2.
var advice = map[string]string{
	"invalid_client":         "check client_id and client_secret",
	"invalid_grant":          "check client_id and client_secret",
	"invalid_request":        "check the settings under oauth2",
	"invalid_scope":          "check scopes",
	"unauthorized_client":    "allow the client the client credentials grant",
	"unsupported_grant_type": "it must allow the client credentials grant",
}

func explain(err error) *Error {
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		reason := fmt.Sprintf("answered HTTP %d", refusal.Response.StatusCode)
		if advised, known := advice[refusal.ErrorCode]; known {
			reason += fmt.Sprintf(" (%s); %s", refusal.ErrorCode, advised)
		}
		return &Error{reason: reason}
	}
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
		return &Error{reason: "did not answer in time"}
	}
	if refusal, ok := errors.AsType[backend.RedirectRefusal](err); ok {
		return &Error{reason: "redirected the request; check token_url", network: refusal}
	}
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		return &Error{reason: "could not be reached", network: failure}
	}
	if failure, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return &Error{reason: "could not be reached", network: failure}
	}
	if _, ok := errors.AsType[*url.Error](err); ok {
		return &Error{reason: "gave no answer that could be read"}
	}
	return &Error{reason: "answered without a usable token; check token_url"}
}
