package approval

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/mcptools/mcp-tools/internal/plainjson"
	"github.com/mcptools/mcp-tools/internal/signature"
)

// Webhook is the port that POSTs each [Request], as JSON, to a web service. A
// reply with a 2xx status and a [Decision] as JSON decides it, however late it
// comes. Anything else, a redirect too, approves nothing.
//
// Requests are signed by Standard Webhooks, with the request's id as webhook-id.
type Webhook struct {
	URL string
	// Secret is "whsec_" and a key in base64. Without that prefix, its own bytes
	// are the key. It is required.
	Secret string
	// Client sends the requests. The default is [http.DefaultClient].
	Client *http.Client
}

// Decide sends the request and waits for the reply until ctx ends. Its error
// holds neither the secret nor the URL, which may be one.
func (w *Webhook) Decide(ctx context.Context, req Request) (Decision, error) {
	decision, err := w.ask(ctx, req)
	if quoting, ok := errors.AsType[*url.Error](err); ok {
		err = quoting.Err
	}
	if err != nil {
		return Decision{}, fmt.Errorf("approval webhook: %w", err)
	}
	return decision, nil
}

func (w *Webhook) ask(ctx context.Context, req Request) (Decision, error) {
	post, err := w.signedPost(ctx, req)
	if err != nil {
		return Decision{}, err
	}
	client := *http.DefaultClient
	if w.Client != nil {
		client = *w.Client
	}
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	resp, err := client.Do(post)
	if err != nil {
		return Decision{}, err
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return Decision{}, fmt.Errorf("the service answered HTTP %d, not 200 with a decision", resp.StatusCode)
	}
	var answer reply
	if _, err := io.Copy(&answer, resp.Body); err != nil {
		return Decision{}, err
	}
	return answer.decision("webhook")
}

func (w *Webhook) signedPost(ctx context.Context, req Request) (*http.Request, error) {
	key, err := signature.ParseSecret(w.Secret)
	if err != nil {
		return nil, err
	}
	body, err := plainjson.Marshal(req)
	if err != nil {
		return nil, err
	}
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, w.URL, bytes.NewReader(body))
	if err != nil {
		return nil, errors.New("the URL is not valid")
	}
	// A request that fails on a stale connection is not sent again, so none is kept.
	post.Close = true
	// With a body that it can read again, net/http repeats a request without end when an HTTP/2 server resets it.
	post.GetBody = nil
	post.Header.Set("Content-Type", "application/json")
	post.Header.Set("User-Agent", "mcp-tools")
	key.Sign(post.Header, req.ID, time.Now(), body)
	return post, nil
}
