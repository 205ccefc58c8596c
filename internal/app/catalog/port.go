package catalog

import (
	"context"
	"io"
	"maps"
	"slices"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/app/backend/parent"
	"github.com/mcptools/mcp-tools/internal/app/manifest"
)

func port(a manifest.Approval, program *parent.Program, stderr io.Writer) approval.Port {
	first := automaticPort(a, stderr)
	if program != nil && program.Additions().Decides {
		first = program
	}
	if a.Inbox {
		return &approval.Inbox{First: first}
	}
	return first
}

// automaticPort returns the port that decides without people, or nil.
func automaticPort(a manifest.Approval, stderr io.Writer) approval.Port {
	switch {
	case a.Webhook != nil:
		return &approval.Webhook{URL: a.Webhook.URL, Secret: a.Webhook.Secret}
	case a.Command != nil:
		c := &approval.Command{Argv: a.Command.Argv, Dir: a.Command.Dir, Stderr: stderr}
		for _, name := range slices.Sorted(maps.Keys(a.Command.Env)) {
			c.Env = append(c.Env, name+"="+a.Command.Env[name])
		}
		return c
	}
	return nil
}

// An Announcer returns the function that announces requests to a place.
type Announcer func(to manifest.Notify) (func(context.Context, approval.Request), error)

// Announce has requests announced wherever the manifest says. Call it before s.Options are used.
func (s *Set) Announce(announcer Announcer) (err error) {
	inbox, ok := s.Options.Port.(*approval.Inbox)
	if !ok {
		return nil
	}
	set := func(notify *func(context.Context, approval.Request), to manifest.Notify) {
		if err == nil && to != (manifest.Notify{}) {
			*notify, err = announcer(to)
		}
	}
	set(&inbox.Notify, s.Manifest.Approval.Notify)
	for i, to := range s.confirmNotices {
		set(&s.Options.Confirms[i].Notify, to)
	}
	for i, to := range s.budgetNotices {
		if over := s.Options.Budgets[i].Over; over != nil {
			set(&over.Notify, to)
		}
	}
	return err
}
