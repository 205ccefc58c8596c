package sqlstore_test

import (
	"bytes"
	"crypto/rand"
	"database/sql"
	"log/slog"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/internal/testkit/pgtest"
	"github.com/mcptools/mcp-tools/store"
)

func queryText(t *testing.T, location, query string) string {
	t.Helper()
	db, err := sql.Open("pgx", location)
	check(t, err)
	defer db.Close()
	var value string
	check(t, db.QueryRow(query).Scan(&value))
	return value
}

// captureWarnings collects what is logged until the test ends. The test must not be parallel.
func captureWarnings(t *testing.T) *bytes.Buffer {
	usual := slog.Default()
	t.Cleanup(func() { slog.SetDefault(usual) })
	var log bytes.Buffer
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))
	return &log
}

func TestADurableStepNeverWeakensSynchronousCommit(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	for configured, want := range map[string]string{"off": "on", "local": "local", "remote_apply": "remote_apply"} {
		location := server.NewDatabase(t)
		s := open(t, location+"&synchronous_commit="+configured)
		execute(t, "pgx", location,
			"ALTER TABLE mcp_tools_calls ADD setting TEXT DEFAULT current_setting('synchronous_commit')")
		_, err := request(t.Context(), s)
		check(t, err)
		if got := queryText(t, location, "SELECT setting FROM mcp_tools_calls"); got != want {
			t.Errorf("with %s configured, a durable step commits with %s, want %s", configured, got, want)
		}
	}
}

func TestUnsafePostgreSQLSettingsAreWarnedOf(t *testing.T) {
	server := pgtest.Start(t) // It runs with fsync off.
	log := captureWarnings(t)
	open(t, server.NewDatabase(t, "--encoding=EUC_JP"))
	for _, want := range []string{"fsync", "EUC_JP"} {
		if !strings.Contains(log.String(), want) {
			t.Errorf("no warning names %s:\n%s", want, log)
		}
	}
}

func TestBehindPgBouncer(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	location := server.BehindPgBouncer(t, server.URL)
	openTogether(t, location)

	s := open(t, location)
	var clients sync.WaitGroup
	for range 12 {
		clients.Go(func() {
			c, err := request(t.Context(), s)
			if err == nil {
				_, err = s.Review(t.Context(), c.ID, approval.Decision{Approved: true})
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	clients.Wait()
	check(t, s.Ping(t.Context()))
	check(t, s.Prune(t.Context()))
	entries, err := s.Log(t.Context(), store.LogFilter{Outcome: "approved"})
	if len(entries) != 12 {
		t.Errorf("the log has %d approvals, want 12 (%v)", len(entries), err)
	}
}

// writeFormat1 makes a store of format 1 whose log has one entry by caller. Like
// the release that wrote that format, it leaves the client encoding as it finds it.
func writeFormat1(t *testing.T, location, caller string) {
	script, err := os.ReadFile("migrations/001_initial.sql")
	check(t, err)
	serial := "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY"
	execute(t, "pgx", location, strings.ReplaceAll(string(script), "{{serial}}", serial)+
		"CREATE TABLE mcp_tools_version (version INTEGER PRIMARY KEY); INSERT INTO mcp_tools_version VALUES (1)")
	execute(t, "pgx", location, `INSERT INTO mcp_tools_log
		(logged_at, scope, call_id, run_id, caller, tool, outcome, body) VALUES ($1, '', '', '', $2, '', 'ok', $3)`,
		time.Now().UnixMicro(), caller, `{"caller":"`+caller+`"}`)
}

func TestTextSurvivesTheDatabasesEncoding(t *testing.T) {
	t.Parallel()
	// In UTF-8, Á ends in a byte that WIN1252 does not define.
	const anyText = "José Á 東京 🙂"
	server := pgtest.Start(t)
	for _, c := range []struct{ database, client, stored string }{
		{"WIN1252", "", anyText},
		{"LATIN1", "", anyText},
		{"SQL_ASCII", "", anyText},
		{"WIN1252", "UTF8", "José €"},
		{"UTF8", "WIN1252", "José"},
		{"UTF8", "LATIN1", anyText},
	} {
		for _, route := range []string{"directly", "through PgBouncer"} {
			t.Run(c.database+" as "+c.client+" "+route, func(t *testing.T) {
				location := server.NewDatabase(t, "--encoding="+c.database)
				if c.client != "" {
					name := queryText(t, location, "SELECT current_database()")
					execute(t, "pgx", location, "ALTER DATABASE "+name+" SET client_encoding = "+c.client)
				}
				writeFormat1(t, location, c.stored)
				if route != "directly" {
					location = server.BehindPgBouncer(t, location)
				}
				open(t, location) // A second opening must not change the text again.
				s := open(t, location)
				entries, err := s.Log(t.Context(), store.LogFilter{Caller: c.stored})
				if len(entries) != 1 || entries[0].Caller != c.stored {
					t.Errorf("the stored entry reads %+v, want one by %s (%v)", entries, c.stored, err)
				}

				w := calls.NewWorker((*calls.Store)(s), quiet)
				defer w.Close()
				asked := approval.Request{ID: rand.Text(), Caller: anyText, Arguments: []byte(`{}`)}
				proposal := calls.Proposal{Request: asked, Identity: calls.Identity{Arguments: "k"}, Reviewed: true,
					Inbox: true, Keep: time.Hour}
				_, err = w.Open(t.Context(), proposal, calls.Start{})
				check(t, err)
				got, err := s.Get(t.Context(), asked.ID)
				check(t, err)
				if got.Caller != anyText {
					t.Errorf("a new request's caller reads %q, want %q", got.Caller, anyText)
				}
			})
		}
	}
}
