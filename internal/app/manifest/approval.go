package manifest

import (
	"net/url"
	"strings"
	"time"

	"github.com/mcptools/mcp-tools/internal/signature"
)

// Approval configures the approval port. At most one is set.
type Approval struct {
	Expires time.Duration
	Inbox   bool
	// Notify belongs to the inbox.
	Notify  Notify
	Command *Command
	Webhook *Webhook
}

// Notify says where the inbox announces requests. An empty URL means nowhere.
type Notify struct {
	Webhook Webhook
	// Slack is the URL of an incoming webhook.
	Slack string
}

// A Webhook is an address for signed POSTs.
type Webhook struct{ URL, Secret string }

func (p *parser) approval(n *Node) (a Approval) {
	if n.kind == scalar {
		if n.text == "command" || n.text == "webhook" {
			p.errorf(n, "this port needs settings; write approval: {%s: …}", n.text)
		}
		return Approval{Inbox: p.choice(n, "inbox") == "inbox"}
	}
	if n.kind == null {
		return a
	}
	port := p.oneOf("approval has one port")
	p.object(n, "`approval`", keys{
		"expires": into(&a.Expires, p.duration),
		"inbox":   port("inbox", func(n *Node) { a.Inbox, a.Notify = true, p.inbox(n) }),
		"command": port("command", into(&a.Command, p.command)),
		"webhook": port("webhook", func(n *Node) { a.Webhook = new(p.webhook(n)) }),
	})
	return a
}

func (p *parser) inbox(n *Node) (notify Notify) {
	if on, _ := n.boolean(); on || n.kind == null {
		return notify
	}
	p.object(n, "`inbox`", keys{"notify": func(n *Node) {
		p.object(n, "`notify`", keys{
			"webhook": into(&notify.Webhook, p.webhook),
			"slack":   into(&notify.Slack, p.slack),
		})
	}})
	return notify
}

func (p *parser) slack(n *Node) (address string) {
	if n.kind != mapping {
		return p.webhookURL(n)
	}
	p.object(n, "`slack`", keys{"url": into(&address, p.webhookURL)}, "url")
	return address
}

func (p *parser) webhook(n *Node) (w Webhook) {
	p.object(n, "a webhook", keys{
		"url":    into(&w.URL, p.webhookURL),
		"secret": into(&w.Secret, p.webhookSecret),
	}, "url", "secret")
	return w
}

func (p *parser) webhookURL(n *Node) string { return p.webURL(n, inWebhook).value }

func (p *parser) webhookSecret(n *Node) string {
	secret := p.credential(n)
	if _, err := signature.ParseSecret(secret); err != nil {
		p.errorf(n, "%v", err)
	}
	return secret
}

// webURL reads an address without placeholders.
func (p *parser) webURL(n *Node, where place) setting {
	s := p.setting(n, where)
	if u, err := url.Parse(s.value); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		p.errorf(n, "expected a URL that begins with https:// or http://")
	}
	return s
}

// credential reads a token or a secret.
func (p *parser) credential(n *Node) string {
	value := p.setting(n, inCredential).value
	if n.kind == null || strings.TrimSpace(value) == "" {
		p.errorf(n, "a token or secret cannot be empty; `openssl rand -hex 32` makes one")
	}
	return value
}
