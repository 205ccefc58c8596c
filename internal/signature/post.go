package signature

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"
)

// Post sends a JSON message once, signed unless k is nil, and follows no redirect.
// Its error does not hold the address, which may be a secret.
func (k Key) Post(ctx context.Context, client *http.Client, address, id string, body []byte) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return nil, errors.New("the URL is not valid")
	}
	// A request that fails on a stale connection is not sent again, so none is kept.
	req.Close = true
	// With a body that it can read again, net/http repeats a request without end when an HTTP/2 server resets it.
	req.GetBody = nil
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "mcp-tools")
	if k != nil {
		k.Sign(req.Header, id, time.Now(), body)
	}
	direct := *client
	direct.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	resp, err := direct.Do(req)
	if quoting, ok := errors.AsType[*url.Error](err); ok {
		return nil, quoting.Err
	}
	return resp, err
}
