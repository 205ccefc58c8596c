package main

import (
	"cmp"
	"context"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/app/catalog"
	"github.com/mcptools/mcp-tools/internal/app/manifest"
	"github.com/mcptools/mcp-tools/internal/app/review/notify"
	"github.com/mcptools/mcp-tools/internal/app/review/web"
)

// defaultWebAddr is where `approvals web` listens unless told otherwise.
const defaultWebAddr = "127.0.0.1:8765"

// notifyReviewers has requests announced, if the manifest says where. They
// link to the review page at baseURL or, without one, to that of `approvals web`.
func (a *app) notifyReviewers(set *catalog.Set, baseURL string) error {
	link := func(id string) string { return web.RequestLink(cmp.Or(baseURL, "http://"+defaultWebAddr), id) }
	notifier := notify.New(notify.Options{Link: link, Logger: a.logger})
	err := set.Announce(func(to manifest.Notify) (func(context.Context, approval.Request), error) {
		return notifier.To(notify.Destinations{
			WebhookURL: to.Webhook.URL, WebhookSecret: to.Webhook.Secret, SlackURL: to.Slack,
		})
	})
	if err != nil {
		return usageError(err)
	}
	return nil
}
