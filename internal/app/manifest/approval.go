package manifest

import (
	"net/url"
	"strings"
	"time"

	"github.com/mcptools/mcp-tools/internal/signature"
)

// Approval configures the approval port. Command or Webhook may stand beside Inbox, and is then asked first.
type Approval struct {
	Expires time.Duration
	Inbox   bool
	// Notify belongs to the inbox.
	Notify  Notify
	Command *Command
	Webhook *Webhook
}

// Notify says where requests are announced. An empty URL means nowhere.
type Notify struct {
	Webhook Webhook
	// Slack is the URL of an incoming webhook.
	Slack string
}

// A Webhook is an address for signed POSTs.
type Webhook struct{ URL, Secret string }

func (p *Parser) approval(n *Node) (a Approval) {
	if n.kind == scalar {
		if n.text == "command" || n.text == "webhook" {
			p.Errorf(n, "this port needs settings; write approval: {%s: …}", n.text)
		}
		return Approval{Inbox: p.choice(n, "inbox") == "inbox"}
	}
	if n.kind == null {
		return a
	}
	port := p.OneOf("approval has one port besides the inbox")
	p.Object(n, "`approval`", Keys{
		"expires": Into(&a.Expires, p.Duration),
		"inbox":   func(n *Node) { a.Inbox, a.Notify = true, p.inbox(n) },
		"command": port("command", Into(&a.Command, p.Command)),
		"webhook": port("webhook", func(n *Node) { a.Webhook = new(p.webhook(n)) }),
	})
	return a
}

func (p *Parser) inbox(n *Node) (notify Notify) {
	if on, _ := n.boolean(); on || n.kind == null {
		return notify
	}
	p.Object(n, "`inbox`", Keys{"notify": Into(&notify, p.notify)})
	return notify
}

func (p *Parser) notify(n *Node) (notify Notify) {
	p.Object(n, "`notify`", Keys{
		"webhook": Into(&notify.Webhook, p.webhook),
		"slack":   Into(&notify.Slack, p.slack),
	})
	return notify
}

func (p *Parser) slack(n *Node) (address string) {
	if n.kind != mapping {
		return p.webhookURL(n)
	}
	p.Object(n, "`slack`", Keys{"url": Into(&address, p.webhookURL)}, "url")
	return address
}

func (p *Parser) webhook(n *Node) (w Webhook) {
	p.Object(n, "a webhook", Keys{
		"url":    Into(&w.URL, p.webhookURL),
		"secret": Into(&w.Secret, p.webhookSecret),
	}, "url", "secret")
	return w
}

func (p *Parser) webhookURL(n *Node) string { return p.WebURL(n, InWebhook).Value }

func (p *Parser) webhookSecret(n *Node) string {
	secret := p.credential(n)
	if _, err := signature.ParseSecret(secret); err != nil {
		p.Errorf(n, "%v", err)
	}
	return secret
}

// WebURL reads an address without placeholders.
func (p *Parser) WebURL(n *Node, where Place) Setting {
	s := p.Setting(n, where)
	if u, err := url.Parse(s.Value); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		p.Errorf(n, "expected a URL that begins with https:// or http://")
	}
	return s
}

// credential reads a token or a secret.
func (p *Parser) credential(n *Node) string {
	value := p.Setting(n, InCredential).Value
	if n.kind == null || strings.TrimSpace(value) == "" {
		p.Errorf(n, "a token or secret cannot be empty; `openssl rand -hex 32` makes one")
	}
	return value
}
