package web

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/app/review/logtext"
	"github.com/mcptools/mcp-tools/internal/calls"
)

// This file lists requests in outline: the open ones, and the past ones.

const (
	defaultListPage = 50
	maxListPage     = 1000
)

// An outline is a request in a list. It is small, however large the request is.
type outline struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Tool      string    `json:"tool"`
	Caller    string    `json:"caller"`
	Agent     string    `json:"agent,omitempty"`
	RunID     string    `json:"run_id"`
	Summary   string    `json:"summary,omitempty"`
	Gist      string    `json:"gist,omitempty"`
	CreatedAt time.Time `json:"created_at"`
	// Standing is the state, or else the kind of error with which the call ended.
	Standing string `json:"standing"`
	// Needs words the approvals that are missing, and People those who have acted.
	Needs  string `json:"needs,omitempty"`
	People string `json:"people,omitempty"`
	Mine   bool   `json:"mine"`
}

func (x apiRequest) outline(c *calls.Call) outline {
	o := outline{
		ID: c.ID, Name: c.Name, Tool: c.Tool, Caller: c.Caller, RunID: c.RunID, Summary: c.Summary, Gist: c.Gist(),
		Agent: c.Agent, CreatedAt: c.CreatedAt, Standing: string(c.State),
		People: people(c.Events), Mine: x.isNeededBy(c),
	}
	switch {
	case c.Damaged:
		o.Standing = "damaged"
	case c.State == calls.Pending:
		o.Needs = approval.Outstanding(c.Requirements)
	case c.State == calls.Denied && c.Outcome != nil: // No person denied it.
		o.Standing = "not run"
	case c.State == calls.Revoked && !c.StartedAt.IsZero():
		o.Standing = calls.Cleared
	case c.Outcome != nil && c.Outcome.Kind != calls.OK:
		o.Standing = c.Outcome.Kind
	}
	return o
}

// isNeededBy reports whether the request waits for something that the reviewer can do.
func (x apiRequest) isNeededBy(c *calls.Call) bool {
	switch you := x.reviewer(); {
	case c.Caller == x.who.Name || !c.Live():
		return false
	case c.State == calls.Pending && !c.Damaged:
		return c.Inbox && c.MayDecide(you) && !c.HasVoted(you)
	}
	return c.State == calls.Unknown || c.Damaged
}

// people puts each name beside what that person did.
func people(events []approval.Event) string {
	var acts []string
	for _, e := range events {
		act := string(e.Kind)
		if e.Kind == approval.Voted {
			act = e.Outcome
		}
		if e.Grant != "" {
			act = "granted"
		}
		if e.Kind != approval.Asked && e.By != "" {
			acts = append(acts, act+" by "+e.By)
		}
	}
	return strings.Join(acts, ", ")
}

func listLimit(given int) (int, error) {
	if given > maxListPage {
		return 0, badRequest("limit must be at most %d", maxListPage)
	}
	return cmp.Or(given, defaultListPage), nil
}

// listQueue puts the requests that need the reviewer first, and the oldest first among each kind.
func (a *api) listQueue(ctx context.Context, x apiRequest) (any, error) {
	var limit int
	if err := readQuery(x.URL, parameters{"limit": count(&limit)}); err != nil {
		return nil, err
	}
	limit, err := listLimit(limit)
	if err != nil {
		return nil, err
	}
	open, err := a.queue.Read(ctx)
	if err != nil {
		return nil, err
	}
	var mine, others []*calls.Call
	for _, c := range open {
		if x.isNeededBy(c) {
			mine = append(mine, c)
		} else {
			others = append(others, c)
		}
	}
	reply := struct {
		Total int `json:"total"`
		Mine  int `json:"mine"`
		// Newest is the last of those that need the reviewer, who may want to be told of it.
		Newest   *outline  `json:"newest"`
		Requests []outline `json:"requests"`
	}{Total: len(open), Mine: len(mine), Requests: []outline{}}
	if len(mine) > 0 {
		reply.Newest = new(x.outline(mine[len(mine)-1]))
	}
	for _, c := range slices.Concat(mine, others)[:min(limit, len(open))] {
		reply.Requests = append(reply.Requests, x.outline(c))
	}
	return reply, nil
}

var historyColumns = []string{
	"id", "asked", "name", "caller", "agent", "run_id", "tool", "summary", "arguments", "standing", "people",
}

func (o outline) cells() []string {
	return []string{
		o.ID, logtext.CSVTime(o.CreatedAt), o.Name, o.Caller, o.Agent, o.RunID, o.Tool,
		o.Summary, o.Gist, o.Standing, o.People,
	}
}

// matches reports whether o has each of the words somewhere, in any case.
func (o outline) matches(search string) bool {
	text := strings.ToLower(strings.Join(o.cells(), "\n"))
	lacks := func(word string) bool { return !strings.Contains(text, word) }
	return !slices.ContainsFunc(strings.Fields(strings.ToLower(search)), lacks)
}

func (a *api) history(ctx context.Context, x apiRequest) (any, error) {
	var search, before, format string
	var limit int
	err := readQuery(x.URL, parameters{
		"search": text(&search), "before": text(&before), "limit": count(&limit), "format": choice(&format, "csv"),
	})
	if err != nil {
		return nil, err
	}
	matching := func(ctx context.Context, each func(outline) (more bool, _ error)) error {
		for c, err := range (*calls.Store)(a.store).Past(ctx, a.Name, before) {
			if err != nil {
				return err
			}
			if o := x.outline(c); o.matches(search) {
				if more, err := each(o); !more || err != nil {
					return err
				}
			}
		}
		return nil
	}
	if format == "csv" {
		return export{format, logtext.CSVHeader(historyColumns),
			func(ctx context.Context, send func(string) error) error {
				return matching(ctx, func(o outline) (bool, error) { return true, send(logtext.CSVRow(o.cells())) })
			}}, nil
	}
	if limit, err = listLimit(limit); err != nil {
		return nil, err
	}
	page := []outline{}
	err = matching(ctx, func(o outline) (bool, error) {
		page = append(page, o)
		return len(page) < limit, nil
	})
	return page, err
}
