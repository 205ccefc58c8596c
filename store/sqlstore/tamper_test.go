package sqlstore_test

import (
	"database/sql"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/internal/calls/storage"
	"github.com/mcptools/mcp-tools/internal/testkit/pgtest"
	"github.com/mcptools/mcp-tools/store"
)

const (
	// The log has the entries from oldest to newest. Retention has cut those before.
	oldest, newest = 6, 40
	columns        = "logged_at, scope, call_id, run_id, caller, tool, outcome, keep_until, hash, body"
)

// A forger writes to a store's tables by SQL.
type forger struct {
	t      *testing.T
	db     *sql.DB
	random *rand.Rand
}

// A forgery alters the log at the entry seq, and returns the fault that must be found.
type forgery func(f forger, seq int64) store.ChainError

var forgeries = map[string]forgery{
	"change a text": func(f forger, seq int64) store.ChainError {
		column := f.pick("scope", "call_id", "run_id", "caller", "tool", "outcome", "hash", "body")
		value := f.pick(column+" || ' '", "''", "substr("+column+", 2)")
		f.exec("UPDATE mcp_tools_log SET %s = %s WHERE seq = %d", column, value, seq)
		return store.ChainError{Fault: store.EntryChanged, Seq: seq}
	},
	"change a time": func(f forger, seq int64) store.ChainError {
		f.exec("UPDATE mcp_tools_log SET %s = %[1]s - 1 WHERE seq = %d", f.pick("logged_at", "keep_until"), seq)
		return store.ChainError{Fault: store.EntryChanged, Seq: seq}
	},
	"move text to the next column": func(f forger, seq int64) store.ChainError {
		f.exec("UPDATE mcp_tools_log SET caller = caller || tool, tool = '' WHERE seq = %d", seq)
		return store.ChainError{Fault: store.EntryChanged, Seq: seq}
	},
	"remove": func(f forger, seq int64) store.ChainError {
		f.exec("DELETE FROM mcp_tools_log WHERE seq BETWEEN %d AND %d", seq, seq+f.random.Int64N(3))
		return store.ChainError{Fault: store.EntryRemoved, Seq: seq}
	},
	"remove and close the gap": func(f forger, seq int64) store.ChainError {
		seq = min(seq, newest-1)
		f.exec("DELETE FROM mcp_tools_log WHERE seq = %d", seq)
		f.shift(seq, -1)
		return store.ChainError{Fault: store.EntryChanged, Seq: seq}
	},
	"add outside": func(f forger, seq int64) store.ChainError {
		place := []int64{-1, 0, oldest - 1, newest + 1, newest + 100}[f.random.IntN(5)]
		f.copy(seq, place)
		return store.ChainError{Fault: store.EntryAdded, Seq: place}
	},
	"add between": func(f forger, seq int64) store.ChainError {
		f.shift(seq, 1)
		f.copy(seq+1+(newest-seq)/2, seq)
		f.exec("UPDATE mcp_tools_log SET caller = 'nobody' WHERE seq = %d", seq)
		return store.ChainError{Fault: store.EntryChanged, Seq: seq}
	},
	"reorder": func(f forger, seq int64) store.ChainError {
		seq = min(seq, newest-1)
		other := seq + 1 + f.random.Int64N(newest-seq)
		for _, move := range [][2]int64{{seq, 0}, {other, seq}, {0, other}} {
			f.exec("UPDATE mcp_tools_log SET seq = %[2]d WHERE seq = %[1]d", move[0], move[1])
		}
		return store.ChainError{Fault: store.EntryChanged, Seq: seq}
	},
	"cut the tail": func(f forger, seq int64) store.ChainError {
		f.exec("DELETE FROM mcp_tools_log WHERE seq >= %d", seq)
		return store.ChainError{Fault: store.EntryRemoved, Seq: seq}
	},
	"cut the start as retention would": func(f forger, seq int64) store.ChainError {
		f.setHead("cut", seq)
		f.exec("DELETE FROM mcp_tools_log WHERE seq <= %d", seq)
		return store.ChainError{Fault: store.EntryRemoved, Seq: seq}
	},
	"cut the start and claim that it was due": func(f forger, seq int64) store.ChainError {
		seq = min(seq, newest-1)
		f.setHead("cut", seq)
		f.exec("UPDATE mcp_tools_log_head SET cut_keep_until = 1")
		f.exec("DELETE FROM mcp_tools_log WHERE seq <= %d", seq)
		return store.ChainError{Fault: store.EntryChanged, Seq: seq + 1}
	},
}

// thoroughForgeries leave a chain that is whole, so that only a checkpoint reveals them.
var thoroughForgeries = map[string]forgery{
	"cut the tail and its head": func(f forger, seq int64) store.ChainError {
		seq = max(seq, oldest+1)
		f.setHead("last", seq-1)
		f.exec("DELETE FROM mcp_tools_log WHERE seq >= %d", seq)
		return store.ChainError{Fault: store.EntryRemoved, Seq: seq}
	},
	"change and hash anew": func(f forger, seq int64) store.ChainError {
		seq = max(seq, oldest+1)
		f.exec("UPDATE mcp_tools_log SET caller = 'nobody' WHERE seq = %d", seq)
		for i := seq; i <= newest; i++ {
			entry, previous := f.read(i), f.read(i-1)
			f.exec("UPDATE mcp_tools_log SET hash = '%s' WHERE seq = %d", entry.HashAfter(previous.Link), i)
		}
		f.setHead("last", newest)
		return store.ChainError{Fault: store.ChainRewritten, Seq: seq}
	},
}

func (f forger) pick(choices ...string) string { return choices[f.random.IntN(len(choices))] }

func (f forger) exec(format string, args ...any) {
	f.t.Helper()
	_, err := f.db.Exec(fmt.Sprintf(format, args...))
	check(f.t, err)
}

// shift renumbers the entries from seq on, in two steps so that no two collide.
func (f forger) shift(seq, by int64) {
	f.exec("UPDATE mcp_tools_log SET seq = -(seq + %d) WHERE seq >= %d", by, seq)
	f.exec("UPDATE mcp_tools_log SET seq = -seq WHERE seq < 0")
}

func (f forger) copy(from, to int64) {
	f.exec("INSERT INTO mcp_tools_log (seq, %s) SELECT %d, %[1]s FROM mcp_tools_log WHERE seq = %[3]d", columns, to,
		from)
}

func (f forger) setHead(end string, seq int64) {
	f.exec("UPDATE mcp_tools_log_head SET (%s_seq, %[1]s_keep_until, %[1]s_hash) = "+
		"(SELECT seq, keep_until, hash FROM mcp_tools_log WHERE seq = %d)", end, seq)
}

func (f forger) read(seq int64) (e storage.Entry) {
	var loggedAt int64
	check(f.t, f.db.QueryRow("SELECT "+columns+" FROM mcp_tools_log WHERE seq = $1", seq).Scan(
		&loggedAt, &e.Name, &e.CallID, &e.RunID, &e.Caller, &e.Tool, &e.Outcome, &e.KeepUntil, &e.Hash, &e.Body))
	e.Seq, e.Time = seq, time.UnixMicro(loggedAt)
	return e
}

func (f forger) restore() {
	for _, table := range []string{"mcp_tools_log", "mcp_tools_log_head"} {
		f.exec("CREATE TABLE IF NOT EXISTS true_%s AS SELECT * FROM %[1]s", table)
		f.exec("DELETE FROM %s", table)
		f.exec("INSERT INTO %s SELECT * FROM true_%[1]s", table)
	}
}

// fillLog returns a checkpoint for each entry.
func fillLog(t *testing.T, s *store.Store) (checkpoints []store.Checkpoint) {
	for seq := 1; seq <= newest; seq++ {
		at := time.Now()
		if seq < oldest {
			at = at.Add(-2 * calls.LogRetention)
		}
		w := calls.NewWorker((*calls.Store)(s), quiet)
		w.Append(calls.Entry{
			Time: at, Name: "billing", CallID: fmt.Sprint("call ", seq), RunID: "run\x00\xff", Caller: "José",
			Tool: "pay", Outcome: store.OK, Arguments: []byte(`{"note":"<&> 📦"}`),
		})
		w.Close()
		checkpoint, err := s.Checkpoint(t.Context())
		check(t, err)
		checkpoints = append(checkpoints, checkpoint)
	}
	return checkpoints
}

func TestVerifyNamesThePlaceInSQLite(t *testing.T) {
	path := tempFile(t)
	testForgeries(t, open(t, path), "sqlite", "file:"+path+"?_pragma=synchronous(OFF)")
}

func TestVerifyNamesThePlaceInPostgreSQL(t *testing.T) {
	url := pgtest.Start(t).URL
	testForgeries(t, open(t, url), "pgx", url)
}

func testForgeries(t *testing.T, s *store.Store, driver, location string) {
	db, err := sql.Open(driver, location)
	check(t, err)
	defer db.Close()
	checkpoints := fillLog(t, s)
	for seed := range uint64(12) {
		f := forger{t, db, nil}
		try := func(name string, forge forgery, given []store.Checkpoint) {
			f.restore()
			whole, err := s.VerifyLog(t.Context(), store.VerifyOptions{Checkpoints: checkpoints})
			if want := (store.Verified{Cut: oldest - 1, End: checkpoints[newest-1], Witnessed: newest}); whole != want {
				t.Fatalf("the untouched log is %+v, want %+v: %v", whole, want, err)
			}
			f.random = rand.New(rand.NewPCG(seed, 0))
			places := []int64{oldest, newest, oldest + f.random.Int64N(newest-oldest)}
			want := forge(f, places[min(seed, 2)])
			_, err = s.VerifyLog(t.Context(), store.VerifyOptions{Checkpoints: given})
			got, ok := errors.AsType[*store.ChainError](err)
			if !ok || got.Fault != want.Fault || got.Seq != want.Seq {
				t.Errorf("seed %d, %s: got %v, want entry %d %s", seed, name, err, want.Seq, want.Fault)
			}
		}
		for name, forge := range forgeries {
			try(name, forge, nil)
		}
		for name, forge := range thoroughForgeries {
			try(name, forge, checkpoints)
			if _, err := s.VerifyLog(t.Context(), store.VerifyOptions{}); err != nil {
				t.Errorf("seed %d, %s: the forgery was not thorough: %v", seed, name, err)
			}
		}
	}
}

func TestVerifySeesAColumnOfAnotherType(t *testing.T) {
	path := tempFile(t)
	s := open(t, path)
	fillLog(t, s)
	// A search for the caller no longer finds this entry.
	execute(t, "sqlite", path, "UPDATE mcp_tools_log SET caller = CAST(caller AS BLOB) WHERE seq = 9")
	_, err := s.VerifyLog(t.Context(), store.VerifyOptions{})
	if got, ok := errors.AsType[*store.ChainError](err); !ok || got.Seq != 9 {
		t.Errorf("got %v", err)
	}
}

func TestCheckpointsThatRetentionHasPassedProveNothing(t *testing.T) {
	s := open(t, tempFile(t))
	_, err := s.VerifyLog(t.Context(), store.VerifyOptions{Checkpoints: fillLog(t, s)[:oldest-2]})
	if !errors.Is(err, store.ErrCheckpointsCut) {
		t.Errorf("got %v", err)
	}
}

func TestRowsAddedByHandStopNoLoggingAndAreNamed(t *testing.T) {
	path := tempFile(t)
	s := open(t, path)
	fillLog(t, s)
	for _, seq := range []int64{newest + 3, math.MaxInt64} {
		execute(t, "sqlite", path, "INSERT INTO mcp_tools_log (seq, "+columns+") SELECT $1, "+columns+
			" FROM mcp_tools_log WHERE seq = 9", seq)
	}
	if end := fillLog(t, s)[newest-1]; end.Count != 2*newest+1 {
		t.Errorf("the log ends at %d", end.Count)
	}
	_, err := s.VerifyLog(t.Context(), store.VerifyOptions{})
	if got, ok := errors.AsType[*store.ChainError](err); !ok || got.Seq != newest+3 {
		t.Errorf("got %v", err)
	}
}
