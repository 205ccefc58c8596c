package calls

import (
	"context"
	"encoding/json"
	"iter"

	"github.com/mcptools/mcp-tools/internal/calls/storage"
	"github.com/mcptools/mcp-tools/internal/plainjson"
)

// A LogFilter selects entries.
type LogFilter = storage.LogQuery

// Log returns entries of the call log, oldest first.
func (s *Store) Log(ctx context.Context, f LogFilter) ([]Entry, error) {
	rows, err := s.db.Log(ctx, f)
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
		indexQuery := f
		indexQuery.Brief = true
		index, err := s.db.Log(ctx, indexQuery)
		for err == nil && len(index) > 0 {
			count, size := 0, 0
			for count < len(index) && size < logChunkBytes {
				size += index[count].Size
				count++
			}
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
			Caller: e.Caller, Tool: e.Tool, Outcome: e.Outcome, Body: data,
		}
	}
	return rows, nil
}
