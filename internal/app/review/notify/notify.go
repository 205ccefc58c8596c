// Package notify announces the inbox's requests, to a signed webhook and to Slack.
// A notice only informs: no reply to one decides anything.
package notify

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/plainjson"
	"github.com/mcptools/mcp-tools/internal/signature"
)

// Settings say where notices go. An empty URL means nowhere.
type Settings struct {
	WebhookURL, WebhookSecret string
	SlackURL                  string
	// Link returns the address of a request's page. If it is nil or returns "",
	// a notice gives only the command that shows the request.
	Link func(id string) string
	// Logger gets the failures, without the URLs, which may be secrets. The
	// default is [slog.Default].
	Logger *slog.Logger

	// transport replaces the network in tests.
	transport http.RoundTripper
}

// A notice is the body of the webhook.
type notice struct {
	Type string `json:"type"`
	// Timestamp is when the event happened. The header webhook-timestamp is that of each attempt.
	Timestamp time.Time `json:"timestamp"`
	approval.Request
	Link    string `json:"link,omitempty"`
	Command string `json:"command"`
}

// A channel is one destination.
type channel struct {
	name, url string
	// key, unless nil, signs each attempt.
	key  signature.Key
	body func(notice) any
}

type notifier struct {
	channels []channel
	link     func(id string) string
	client   *http.Client
	logger   *slog.Logger
}

// New returns a function for [approval.Inbox.Notify]. It posts to every
// destination at once, and returns when each has accepted the notice or been
// given up on.
func New(s Settings) (func(context.Context, approval.Request), error) {
	client := &http.Client{Timeout: 10 * time.Second, Transport: s.transport}
	n := &notifier{link: s.Link, logger: cmp.Or(s.Logger, slog.Default()), client: client}
	if s.WebhookURL != "" {
		key, err := signature.ParseSecret(s.WebhookSecret)
		if err != nil {
			return nil, fmt.Errorf("notify: webhook: %w", err)
		}
		n.channels = append(n.channels, channel{"webhook", s.WebhookURL, key, func(m notice) any { return m }})
	}
	if s.SlackURL != "" {
		n.channels = append(n.channels, channel{"slack", s.SlackURL, nil, slackMessage})
	}
	for _, c := range n.channels {
		if u, err := url.Parse(c.url); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			return nil, fmt.Errorf("notify: %s: the URL must start with https:// or http:// and a host", c.name)
		}
	}
	return n.announce, nil
}

func (n *notifier) announce(ctx context.Context, req approval.Request) {
	m := notice{Type: "approval.requested", Timestamp: req.CreatedAt.UTC(), Request: req}
	m.Command = "mcp-tools approvals show " + req.ID
	if n.link != nil {
		m.Link = n.link(req.ID)
	}
	var wg sync.WaitGroup
	for _, c := range n.channels {
		wg.Go(func() {
			body, err := plainjson.Marshal(c.body(m))
			if err == nil {
				err = n.deliver(ctx, c, req.ID, body)
			}
			if err != nil {
				n.logger.Warn("a request was not announced; it still waits in the inbox",
					"to", c.name, "request", req.ID, "error", err)
			}
		})
	}
	wg.Wait()
}
