package sqlstore

import (
	"context"
	"database/sql"
	"slices"
	"strings"
	"time"

	"github.com/mcptools/mcp-tools/internal/calls/storage"
	"github.com/mcptools/mcp-tools/internal/glob"
)

// This file searches the log.

const logColumns = "seq, logged_at, scope, call_id, run_id, caller, tool, outcome"

func (db *database) Log(ctx context.Context, q storage.LogQuery) (entries []storage.Entry, err error) {
	where, err := db.logConditions(q)
	if err != nil {
		return nil, err
	}
	order := " ORDER BY seq DESC"
	if q.Oldest {
		order = " ORDER BY seq"
	}
	query := selectEntries("mcp_tools_log", q.Brief) + where.String() + order + limit(q.Limit)
	err = db.retryBusy(ctx, func() error {
		entries, err = collect(ctx, db.read, query, where.args, scanEntry)
		return err
	})
	if !q.Oldest {
		slices.Reverse(entries)
	}
	return entries, err
}

func (db *database) logConditions(q storage.LogQuery) (*conditions, error) {
	where := &conditions{}
	where.equal("scope", q.Name)
	where.equal("caller", q.Caller)
	byLoggedID(where, "call_id", q.CallID, q.Name)
	byLoggedID(where, "run_id", q.RunID, q.Name)
	db.oneOf(where, "outcome", q.Outcomes)
	if q.Tool != "" {
		expression, err := glob.Regexp(text(q.Tool))
		if err != nil {
			return nil, err
		}
		db.matches(where, "tool", text(q.Tool), expression)
	}
	if q.Search != "" {
		where.add("lower(body) LIKE lower(CAST(%s AS TEXT)) ESCAPE '!'", "%"+likeEscaper.Replace(text(q.Search))+"%")
	}
	if !q.Since.IsZero() {
		where.add("logged_at >= %s", micros(q.Since))
	}
	if !q.Until.IsZero() {
		where.add("logged_at < %s", micros(q.Until))
	}
	if q.After > 0 {
		where.add("seq > %s", q.After)
	}
	if q.Before > 0 {
		where.add("seq < %s", q.Before)
	}
	return where, nil
}

var likeEscaper = strings.NewReplacer("!", "!!", "%", "!%", "_", "!_")

// byLoggedID selects by a whole id if the log has it, so that the run job-1 does not bring job-10 with it.
// The search for that is made at most once, and only when a longer id is met.
func byLoggedID(where *conditions, column, id, name string) {
	if id == "" {
		return
	}
	wanted := where.bind(text(id))
	exact := column + " = " + wanted
	anyExact := "SELECT 1 FROM mcp_tools_log WHERE " + exact
	if name != "" {
		anyExact += " AND scope = " + where.bind(text(name))
	}
	where.startsWith(column, id)
	where.terms = append(where.terms, "("+exact+" OR NOT EXISTS ("+anyExact+"))")
}

// selectEntries begins a query for [scanEntry].
func selectEntries(table string, brief bool) string {
	body := "body"
	if brief {
		body = "''"
	}
	return "SELECT " + logColumns + ", octet_length(body), " + body + " FROM " + table
}

func scanEntry(rows *sql.Rows) (storage.Entry, error) {
	var e storage.Entry
	var loggedAt int64
	err := rows.Scan(&e.Seq, &loggedAt, &e.Name, &e.CallID, &e.RunID, &e.Caller, &e.Tool, &e.Outcome, &e.Size, &e.Body)
	e.Time = time.UnixMicro(loggedAt)
	return e, err
}
