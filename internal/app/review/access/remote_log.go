package access

import (
	"context"
	"iter"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/mcptools/mcp-tools/store"
)

// logPage is the most entries that the API sends at once.
const logPage = 1000

// Entries implements [Source]. It leaves f.Name to the server; see [Remote.Manifest].
func (s *Remote) Entries(ctx context.Context, f store.LogFilter) iter.Seq2[store.Entry, error] {
	return func(yield func(store.Entry, error) bool) {
		var err error
		each := func(e store.Entry) bool { return yield(e, nil) }
		switch {
		case f.Oldest || f.Limit == 0:
			err = s.readOldest(ctx, f, each)
		case f.Limit <= logPage && f.After == 0:
			err = s.readLogPage(ctx, f, each)
		default:
			err = s.readNewest(ctx, f, each)
		}
		if err != nil {
			yield(store.Entry{}, err)
		}
	}
}

// Checkpoint implements [Source].
func (s *Remote) Checkpoint(ctx context.Context) (store.Checkpoint, error) {
	var checkpoint store.Checkpoint
	if _, err := s.exchange(ctx, http.MethodGet, "log/checkpoint", nil, &checkpoint); err != nil {
		return checkpoint, err
	}
	return store.ParseCheckpoint(checkpoint.String()) // The server's text is printed.
}

// readOldest pages forward, until it has f.Limit entries or each returns false.
func (s *Remote) readOldest(ctx context.Context, f store.LogFilter, each func(store.Entry) bool) error {
	page := f
	page.Oldest = true
	for total := 0; f.Limit == 0 || total < f.Limit; total += page.Limit {
		page.Limit = logPage
		if f.Limit != 0 {
			page.Limit = min(logPage, f.Limit-total)
		}
		read, wanted := 0, true
		err := s.readLogPage(ctx, page, func(e store.Entry) bool {
			read++
			page.After = e.Seq
			wanted = each(e)
			return wanted
		})
		if err != nil || !wanted || read < page.Limit {
			return err
		}
	}
	return nil
}

// readNewest pages back to find where the newest f.Limit entries start, and then reads them in order.
// So each is sent twice, but none is held.
func (s *Remote) readNewest(ctx context.Context, f store.LogFilter, each func(store.Entry) bool) error {
	page := f
	page.After = 0
	found := 0
	for found < f.Limit {
		page.Limit = min(logPage, f.Limit-found)
		read := 0
		err := s.readLogPage(ctx, page, func(e store.Entry) bool {
			if e.Seq <= f.After {
				return true
			}
			if read == 0 {
				page.Before = e.Seq
			}
			read++
			return true
		})
		if err != nil {
			return err
		}
		found += read
		if read < page.Limit {
			break
		}
	}
	if found == 0 {
		return nil
	}
	f.After, f.Limit = page.Before-1, found
	return s.readOldest(ctx, f, each)
}

func (s *Remote) readLogPage(ctx context.Context, f store.LogFilter, each func(store.Entry) bool) error {
	return readList(ctx, s, "log?"+logQuery(f).Encode(), func(e store.Entry, _ http.Header) bool { return each(e) })
}

// logQuery words a filter for one page. The API sends the oldest entries if it is given `after`.
func logQuery(f store.LogFilter) url.Values {
	query := url.Values{"limit": {strconv.Itoa(f.Limit)}}
	for name, value := range map[string]string{
		"call_id": f.CallID, "run_id": f.RunID, "caller": f.Caller, "tool": f.Tool, "outcome": f.Outcome,
		"search": f.Search,
	} {
		if value != "" {
			query.Set(name, value)
		}
	}
	if !f.Since.IsZero() {
		query.Set("since", f.Since.Format(time.RFC3339Nano))
	}
	if !f.Until.IsZero() {
		query.Set("until", f.Until.Format(time.RFC3339Nano))
	}
	if f.Oldest {
		query.Set("after", strconv.FormatInt(f.After, 10))
	}
	if f.Before != 0 {
		query.Set("before", strconv.FormatInt(f.Before, 10))
	}
	return query
}
