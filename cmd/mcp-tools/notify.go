package main

import (
	"cmp"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/app/catalog"
	"github.com/mcptools/mcp-tools/internal/app/review/notify"
	"github.com/mcptools/mcp-tools/internal/app/review/web"
)

// defaultWebAddr is where `approvals web` listens unless told otherwise.
const defaultWebAddr = "127.0.0.1:8765"

// notifyReviewers has the inbox announce requests, if the manifest says where. They
// link to the review page at baseURL or, without one, to that of `approvals web`.
func (a *app) notifyReviewers(set *catalog.Set, baseURL string) (err error) {
	inbox, ok := set.Options.Port.(*approval.Inbox)
	to := set.Manifest.Approval.Notify
	if !ok || to.Webhook.URL == "" && to.Slack == "" {
		return nil
	}
	inbox.Notify, err = notify.New(notify.Settings{
		WebhookURL: to.Webhook.URL, WebhookSecret: to.Webhook.Secret, SlackURL: to.Slack, Logger: a.logger,
		Link: func(id string) string { return web.RequestLink(cmp.Or(baseURL, "http://"+defaultWebAddr), id) },
	})
	if err != nil {
		return usageError(err)
	}
	return nil
}
