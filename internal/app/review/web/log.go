package web

import (
	"cmp"
	"context"

	"github.com/mcptools/mcp-tools/internal/app/review/logtext"
	"github.com/mcptools/mcp-tools/store"
)

const (
	defaultLogPage = 100
	maxLogPage     = 1000
)

func (a *api) log(ctx context.Context, x apiRequest) (any, error) {
	f := store.LogFilter{Name: a.Name}
	var format string
	err := readQuery(x.URL, parameters{
		"search": text(&f.Search), "format": choice(&format, "csv", "json"),
		"call_id": text(&f.CallID), "run_id": text(&f.RunID), "caller": text(&f.Caller),
		"tool": toolPattern(&f.Tool), "outcome": text(&f.Outcome),
		"since": instant(&f.Since), "until": instant(&f.Until),
		"after": count(&f.After), "before": count(&f.Before), "limit": count(&f.Limit),
	})
	if err != nil {
		return nil, err
	}
	if format != "" {
		return a.exportLog(f, format), nil
	}
	if f.Limit > maxLogPage {
		return nil, badRequest("limit must be at most %d; page with before or after", maxLogPage)
	}
	f.Limit = cmp.Or(f.Limit, defaultLogPage)
	f.Oldest = x.URL.Query().Has("after") // A follower must miss nothing.
	f.Brief = true
	outline, err := a.store.Log(ctx, f)
	if len(outline) == 0 {
		return []store.Entry{}, err
	}
	f.Brief = false
	f.After, f.Before = outline[0].Seq-1, outline[len(outline)-1].Seq+1
	return longList{outline: outline, items: func(ctx context.Context, send func(any) error) error {
		for entry, err := range a.store.Entries(ctx, f) {
			if err != nil {
				return err
			}
			if err := send(entry); err != nil {
				return err
			}
		}
		return nil
	}}, nil
}

// exportLog gives every entry that f selects, oldest first, whatever its limit.
func (a *api) exportLog(f store.LogFilter, formatName string) export {
	format := logtext.Formats[formatName]
	f.Oldest, f.Limit = true, maxLogPage
	return export{formatName, format.Header, func(ctx context.Context, send func(string) error) error {
		for inPage := f.Limit; inPage == f.Limit; {
			inPage = 0
			for entry, err := range a.store.Entries(ctx, f) {
				if err != nil {
					return err
				}
				line, err := format.Line(entry)
				if err := cmp.Or(err, send(line)); err != nil {
					return err
				}
				f.After = entry.Seq
				inPage++
			}
		}
		return nil
	}}
}

func (a *api) checkpoint(ctx context.Context, _ apiRequest) (any, error) {
	return a.store.Checkpoint(ctx)
}
