package approval

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"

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
	if err != nil {
		return Decision{}, fmt.Errorf("approval webhook: %w", err)
	}
	return decision, nil
}

func (w *Webhook) ask(ctx context.Context, req Request) (Decision, error) {
	key, err := signature.ParseSecret(w.Secret)
	if err != nil {
		return Decision{}, err
	}
	body, err := plainjson.Marshal(req)
	if err != nil {
		return Decision{}, err
	}
	resp, err := key.Post(ctx, cmp.Or(w.Client, http.DefaultClient), w.URL, req.ID, body)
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
	return ParseDecision(answer.data, "webhook")
}
