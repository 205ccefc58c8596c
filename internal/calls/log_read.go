package calls

import (
	"cmp"
	"context"
	"encoding/json"
	"iter"
	"time"

	"github.com/mcptools/mcp-tools/internal/calls/storage"
	"github.com/mcptools/mcp-tools/internal/plainjson"
)

// A LogFilter selects entries. Its fields mean what those of store.LogFilter do.
type LogFilter struct {
	Name, CallID, RunID, Caller, Tool, Search, Outcome string
	Since, Until                                       time.Time
	After, Before                                      int64
	Limit                                              int
	Oldest, Brief                                      bool
}

// Failed selects the entries of [Failures].
const Failed = "failed"

// Failures are the outcomes that end a call without a result. A step on the way, such as a vote, is none.
var Failures = []string{
	"tool-args-invalid", "tool-error", "tool-failed", "tool-timeout", "internal-error", "unknown-tool",
	"guardrail-blocked", "run-limit-exceeded", deniedOutcome, unknownOutcome, Cancelled,
	string(Revoked), string(Expired),
}

// Outcomes are all that a filter can select by.
var Outcomes = append([]string{
	OK, Failed, string(Pending), Voted, string(Approved), Granted, GrantRevoked, Started, StartUndone, Cleared, Lost,
}, Failures...)

func (f LogFilter) query() storage.LogQuery {
	q := storage.LogQuery{
		Name: f.Name, CallID: f.CallID, RunID: f.RunID, Caller: f.Caller, Tool: f.Tool, Since: f.Since, Until: f.Until,
		After: f.After, Before: f.Before, Limit: f.Limit, Oldest: f.Oldest, Brief: f.Brief, Search: f.Search,
	}
	switch f.Outcome {
	case "":
	case Failed:
		q.Outcomes = Failures
	default:
		q.Outcomes = []string{f.Outcome}
	}
	return q
}

// Log returns entries of the call log, oldest first.
func (s *Store) Log(ctx context.Context, f LogFilter) ([]Entry, error) {
	rows, err := s.db.Log(ctx, f.query())
	if err != nil {
		return nil, err
	}
	entries := make([]Entry, len(rows))
	for i, row := range rows {
		entries[i] = decodeEntry(row, f.Brief)
	}
	return entries, nil
}

// logChunkBytes is about the most of the log that [Store.Entries] holds at once.
const logChunkBytes = 4 << 20

// Entries is [Store.Log] for entries that may be too large to hold all at once. An error is the
// last thing that it yields.
func (s *Store) Entries(ctx context.Context, f LogFilter) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		indexQuery := f.query()
		indexQuery.Brief = true
		index, err := s.db.Log(ctx, indexQuery)
		for err == nil && len(index) > 0 {
			count := storage.Fit(index, logChunkBytes)
			f.After, f.Before = index[0].Seq-1, index[count-1].Seq+1
			index = index[count:]
			var entries []Entry
			entries, err = s.Log(ctx, f)
			for _, e := range entries {
				if !yield(e, nil) {
					return
				}
			}
		}
		if err != nil {
			yield(Entry{}, err)
		}
	}
}

func decodeEntry(row storage.Entry, brief bool) Entry {
	var e Entry
	if brief || json.Unmarshal(row.Body, &e) != nil {
		e = Entry{
			Time: row.Time.UTC(), Name: row.Name, CallID: row.CallID, RunID: row.RunID,
			Caller: row.Caller, Tool: row.Tool, Outcome: row.Outcome, Damaged: !brief,
		}
	}
	e.Seq = row.Seq
	return e
}

func encodeEntries(entries []Entry) ([]storage.Entry, error) {
	rows := make([]storage.Entry, len(entries))
	for i, e := range entries {
		e.Time = e.Time.UTC()
		data, err := plainjson.Marshal(e)
		if err != nil {
			return nil, err
		}
		rows[i] = storage.Entry{
			Time: e.Time, Name: e.Name, CallID: e.CallID, RunID: e.RunID,
			Caller: e.Caller, Tool: e.Tool, Outcome: e.Outcome, Body: data, Keep: cmp.Or(e.Keep, LogRetention),
		}
	}
	return rows, nil
}
