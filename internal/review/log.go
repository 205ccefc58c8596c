package review

import (
	"cmp"
	"context"
	"errors"

	"github.com/mcptools/mcp-tools/store"
)

const (
	defaultLogPage = 100
	maxLogPage     = 1000
)

func (a *api) log(ctx context.Context, x exchange) (any, error) {
	var f store.LogFilter
	err := readQuery(x.URL, parameters{
		"call_id": text(&f.CallID), "run_id": text(&f.RunID), "caller": text(&f.Caller),
		"tool": text(&f.Tool), "outcome": text(&f.Outcome), "since": instant(&f.Since),
		"after": count(&f.After), "before": count(&f.Before), "limit": count(&f.Limit),
	})
	if err != nil {
		return nil, err
	}
	if f.Limit > maxLogPage {
		return nil, badRequest("limit must be at most %d; page with before or after", maxLogPage)
	}
	f.Limit = cmp.Or(f.Limit, defaultLogPage)
	f.Oldest = x.URL.Query().Has("after") // A follower must miss nothing.
	entries, err := a.store.Log(ctx, f)
	if err != nil {
		return nil, err
	}
	if err := a.withholdOthers(ctx, entries); err != nil {
		return nil, err
	}
	return append([]store.Entry{}, entries...), nil
}

// withholdOthers blanks what was asked and said in another manifest's requests.
// An entry does not name its manifest, so one whose request is gone is blanked too.
func (a *api) withholdOthers(ctx context.Context, entries []store.Entry) error {
	for i := range entries {
		e := &entries[i]
		if a.Name == "" || e.RequestID == "" {
			continue
		}
		_, err := a.get(ctx, e.RequestID)
		if errors.Is(err, store.ErrNotFound) {
			e.Arguments, e.EditedArguments, e.Reason = nil, nil, ""
		} else if err != nil {
			return err
		}
	}
	return nil
}
