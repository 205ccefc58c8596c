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

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/plainjson"
	"github.com/mcptools/mcp-tools/internal/signature"
)

// Destinations say where notices go. An empty URL means nowhere.
type Destinations struct {
	WebhookURL, WebhookSecret string
	SlackURL                  string
}

// Options configure a [Notifier].
type Options struct {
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
	// id is the header webhook-id.
	id string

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

// A Notifier sends a notice to each URL once, however many rules name that URL.
type Notifier struct {
	link   func(id string) string
	client *http.Client
	logger *slog.Logger
	begun  *lru.Cache[delivery, struct{}]
}

type delivery struct{ url, noticeID string }

// rememberedDeliveries need only span the moment in which the rules of one request announce it.
const rememberedDeliveries = 4096

// New returns a Notifier.
func New(opts Options) *Notifier {
	begun, _ := lru.New[delivery, struct{}](rememberedDeliveries) // It fails only for a size below one.
	return &Notifier{
		link: opts.Link, logger: cmp.Or(opts.Logger, slog.Default()), begun: begun,
		client: &http.Client{Timeout: 10 * time.Second, Transport: opts.transport},
	}
}

// To returns a function for [approval.Inbox.Notify], or for a rule's. It posts to every
// destination at once, and returns when each has accepted the notice or been given up on.
func (n *Notifier) To(d Destinations) (func(context.Context, approval.Request), error) {
	var channels []channel
	if d.WebhookURL != "" {
		key, err := signature.ParseSecret(d.WebhookSecret)
		if err != nil {
			return nil, fmt.Errorf("notify: webhook: %w", err)
		}
		channels = append(channels, channel{"webhook", d.WebhookURL, key, func(m notice) any { return m }})
	}
	if d.SlackURL != "" {
		channels = append(channels, channel{"slack", d.SlackURL, nil, slackMessage})
	}
	for _, c := range channels {
		if u, err := url.Parse(c.url); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			return nil, fmt.Errorf("notify: %s: the URL must start with https:// or http:// and a host", c.name)
		}
	}
	return func(ctx context.Context, req approval.Request) { n.announce(ctx, channels, req) }, nil
}

func (n *Notifier) announce(ctx context.Context, channels []channel, req approval.Request) {
	m := n.notice(req)
	var wg sync.WaitGroup
	for _, c := range channels {
		if repeated, _ := n.begun.ContainsOrAdd(delivery{c.url, m.id}, struct{}{}); repeated {
			continue
		}
		wg.Go(func() {
			body, err := plainjson.Marshal(c.body(m))
			if err == nil {
				err = n.deliver(ctx, c, m.id, body)
			}
			if err != nil {
				n.logger.Warn("a request was not announced; it still waits in the inbox",
					"to", c.name, "request", req.ID, "error", err)
			}
		})
	}
	wg.Wait()
}

func (n *Notifier) notice(req approval.Request) notice {
	m := notice{id: req.ID, Type: "approval.requested", Timestamp: req.CreatedAt.UTC(), Request: req}
	m.Command = "mcp-tools approvals show " + req.ID
	if n.link != nil {
		m.Link = n.link(req.ID)
	}
	// A request that is put to people again gets a new id, since receivers drop one that they have seen.
	for i, event := range req.Events {
		if i > 0 && (event.Kind == approval.Asked || event.Kind == approval.Edited) {
			m.id, m.Timestamp = fmt.Sprintf("%s-%d", req.ID, i), event.Time.UTC()
		}
	}
	return m
}
