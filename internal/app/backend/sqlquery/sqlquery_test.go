package sqlquery

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/testkit/backendtest"
	"github.com/mcptools/mcp-tools/internal/testkit/mutate"
	"github.com/mcptools/mcp-tools/internal/testkit/pgtest"
)

const (
	params = `{"s":{"type":"string"},"i":{"type":"integer"},"n":{"type":"number"},"b":{"type":"boolean"},
		"v":{},"ids":{"type":"array","items":{"type":"integer"}}}`

	script = `BEGIN;
CREATE TABLE people (id BIGINT PRIMARY KEY, name TEXT UNIQUE, born DATE, seen TIMESTAMP);
CREATE TABLE pets (owner BIGINT REFERENCES people DEFERRABLE INITIALLY DEFERRED);
INSERT INTO people VALUES (1, 'a', '2001-02-03', '2020-01-02T03:04:05Z'), (2, 'b', NULL, NULL), (3, 'c', NULL, NULL);
COMMIT;`

	endless = "WITH RECURSIVE c(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM c) SELECT x FROM c"
)

// A step is a call to a tool of its own. Steps run in order, on one database.
type step struct {
	Settings
	args, want string
}

func open(t *testing.T, url, dir, initSQL string) *Database {
	t.Helper()
	db, err := Open(url, dir, initSQL)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func run(t *testing.T, db *Database, steps ...step) {
	t.Helper()
	for _, s := range steps {
		s.Database = db
		r, err := New(s.Settings, backendtest.Params(t, params))
		if err != nil {
			t.Fatal(err)
		}
		backendtest.Expect(t, backendtest.Call(backendtest.Approved(t), t, r, s.args), s.want)
	}
}

func sqlStep(statement, args, want string) step {
	return step{Settings{Statement: statement}, args, want}
}

var commonSteps = []step{
	sqlStep("SELECT name, id, born FROM people WHERE id = :i;", `{"i":1.0}`,
		`[{"name":"a","id":1,"born":"2001-02-03"}]`),
	sqlStep("SELECT :call.id AS i, :call.caller AS c, :call.run AS r, :call.approved_by AS a",
		`{"call.approved_by":"cfo"}`, `[{"i":"call_1","c":"desk/1","r":"-run","a":null}]`),
	sqlStep("SELECT id FROM people WHERE name = :s", `{"s":"a' OR 1=1 --"}`, `[]`),
	sqlStep("SELECT id FROM people WHERE :s IS NULL OR name = :s ORDER BY id DESC LIMIT:i", `{"i":2}`,
		`[{"id":3},{"id":2}]`),
	sqlStep("SELECT id FROM people WHERE :s IS NULL OR born = :s", `{"s":"2001-02-03"}`, `[{"id":1}]`),
	sqlStep("SELECT :s AS s, :i AS i, :n AS n, :v AS v", `{"s":"<é>","i":9007199254740993,"n":19.99}`,
		`[{"s":"<é>","i":9007199254740993,"n":19.99,"v":null}]`),
	sqlStep("SELECT ':s;' AS \":i\" /* :x; */, :s AS s -- :y; '", `{"s":""}`, `[{":i":":s;","s":""}]`),
	sqlStep("SELECT id, id FROM people WHERE id = 1", `{}`, `[{"id":1,"id_2":1}]`),
	sqlStep("SELECT 1 AS id, 2 AS id, 3 AS id_2", `{}`, `[{"id":1,"id_3":2,"id_2":3}]`),
	sqlStep("UPDATE people SET born = NULL WHERE id > :i", `{"i":1}`, `{"rows_affected":2}`),
	sqlStep("DELETE FROM people WHERE id = 99", `{}`, `{"rows_affected":0}`),
	sqlStep("INSERT INTO people (id, born) VALUES (4, :s) RETURNING id, born", `{"s":"2004-05-06"}`,
		`[{"id":4,"born":"2004-05-06"}]`),
	sqlStep("CREATE TABLE more (x TEXT)", `{}`, `{"rows_affected":0}`),
	sqlStep("SELECT nothing FROM people", `{}`, "failed: ...nothing..."),

	{Settings{Statement: "DELETE FROM people RETURNING id", ReadOnly: true}, `{}`, "failed: ...read...only..."},
	{Settings{Statement: "SELECT count(*) AS n FROM people", ReadOnly: true, MaxRows: 1}, `{}`, `[{"n":4}]`},
	{Settings{Statement: endless, ReadOnly: true, MaxRows: 2}, `{}`,
		`{"truncated":true,"note":"There are more rows than these.","rows":[{"x":1},{"x":2}]}`},
	{Settings{Statement: endless, ReadOnly: true}, `{}`, `{"truncated":true,...{"x":1000}]}`},
	{Settings{Statement: endless, ReadOnly: true, MaxOutput: 20}, `{}`,
		`{"truncated":true,..."rows":[{"x":1},{"x":2}]}`},
	{Settings{Statement: "SELECT :s AS s", MaxOutput: 10}, `{"s":"0123456789"}`, `[{"s":"0123456789"}]`},

	{Settings{Statement: "INSERT INTO pets SELECT id FROM people RETURNING 1 AS ok", MaxRows: 1}, `{}`,
		`{"truncated":true,"note":"The statement ran to its end and returned 4 rows...","rows":[{"ok":1}]}`},
	{Settings{Statement: "INSERT INTO pets VALUES (1), (2), (99) RETURNING owner", MaxRows: 1}, `{}`,
		"tool-error: the database refused..."},
	sqlStep("SELECT count(*) AS n FROM pets", `{}`, `[{"n":4}]`),
}

// testEngine runs what both databases must do alike. newURL names an empty database.
func testEngine(t *testing.T, newURL func() string, own ...step) {
	t.Run("statements", func(t *testing.T) {
		db := open(t, newURL(), "", script)
		run(t, db, own...)
		run(t, db, commonSteps...)
	})
	t.Run("inspection", func(t *testing.T) { testInspection(t, newURL) })
	t.Run("lists", func(t *testing.T) { testLists(t, newURL()) })
	t.Run("an init script cannot commit a part of itself", func(t *testing.T) {
		url := newURL()
		run(t, open(t, url, "", "BEGIN; CREATE TABLE half (x INT); END; oops"),
			sqlStep("SELECT 1", `{}`, "failed: ..."))
		run(t, open(t, url, "", "CREATE TABLE t (x INT)"), sqlStep("SELECT x FROM t", `{}`, `[]`))
	})
	t.Run("racing processes initialise once", func(t *testing.T) {
		url := newURL()
		var racers sync.WaitGroup
		for range 6 {
			db := open(t, url, "", "CREATE TABLE IF NOT EXISTS t (x INT); INSERT INTO t VALUES (1)")
			racers.Go(func() { run(t, db, sqlStep("SELECT x FROM t", `{}`, `[{"x":1}]`)) })
		}
		racers.Wait()
	})
	t.Run("a failed init leaves nothing", func(t *testing.T) {
		url := newURL()
		run(t, open(t, url, "", script+"; oops"),
			sqlStep("SELECT 1", `{}`, "failed: initialise the database: ...oops..."))
		run(t, open(t, url, "", "CREATE TABLE t (x INT)"), sqlStep("SELECT x FROM t", `{}`, `[]`))
	})
	t.Run("a timeout ends the statement", func(t *testing.T) {
		db := open(t, newURL(), "", script)
		for _, filter := range []string{" WHERE x < 1", " WHERE x < 2"} {
			run(t, db, sqlStep("SELECT count(*) AS n FROM people", `{}`, `[{"n":3}]`))
			r, _ := New(Settings{Database: db, Statement: endless + filter}, backendtest.Params(t, params))
			ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
			if _, err := r.Handler(ctx, backendtest.Arguments(t, `{}`)); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("got %v", err)
			}
			cancel()
		}
		run(t, db, sqlStep("SELECT count(*) AS n FROM people", `{}`, `[{"n":3}]`))
	})
}

var sqliteSteps = []step{
	sqlStep("INSERT INTO people (id, name) VALUES (7, :s)", `{"s":"a"}`,
		"tool-error: the database refused the change: UNIQUE constraint failed: people.name"),
	sqlStep("SELECT id, seen FROM people ORDER BY name DESC", `{}`,
		`[{"id":3,"seen":null},{"id":2,"seen":null},{"id":1,"seen":"2020-01-02T03:04:05Z"}]`),
	sqlStep("SELECT value FROM json_each(:v)", `{"v":[1,"x"]}`, `[{"value":1},{"value":"x"}]`),
	sqlStep("SELECT :b AS [:x], x'0102' AS `:y`, 1e999 AS inf", `{"b":true}`, `[{":x":1,":y":"AQI=","inf":"+Inf"}]`),
	sqlStep("SELECT :i AS i, :n AS n", `{"i":123456789012345678901,"n":1e999}`,
		`[{"i":"123456789012345678901","n":"1e999"}]`),
}

func TestSQLite(t *testing.T) {
	testEngine(t, func() string { return "sqlite:" + filepath.Join(t.TempDir(), "a #1%.db") }, sqliteSteps...)
}

func TestSQLiteInMemory(t *testing.T) {
	db := open(t, "sqlite::memory:", t.TempDir(), script)
	r, _ := New(Settings{Database: db, Statement: endless + " WHERE x < 2"}, backendtest.Params(t, params))
	run(t, db, commonSteps...)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	backendtest.Expect(t, backendtest.Call(ctx, t, r, `{}`), "failed: context deadline exceeded")
	run(t, db, commonSteps[0])
}

func TestPostgres(t *testing.T) {
	server := pgtest.Start(t)
	testEngine(t, func() string { return server.NewDatabase(t) },
		sqlStep("INSERT INTO people (id, name) VALUES (7, :s)", `{"s":"a"}`,
			`tool-error: the database refused the change: duplicate key value violates unique constraint `+
				`"people_name_key"`),
		sqlStep("SELECT :n::numeric AS n, :b AS b, 'NaN'::float AS nan", `{"n":123456789012345678901.10,"b":false}`,
			`[{"n":123456789012345678901.10,"b":false,"nan":"NaN"}]`),
		sqlStep(`SELECT $$:x;$$ || $q$'$q$ || E'\':y' /* /* :z */ :z */ AS s, '{"k":1}'::jsonb ? 'k' AS has`, `{}`,
			`[{"s":":x;'':y","has":true}]`),
		sqlStep("SELECT (ARRAY[:i,5,6])[1:id] AS a FROM people WHERE id = 2", `{"i":4}`, `[{"a":[4,5]}]`),
		sqlStep("SELECT id FROM people WHERE id = ANY(:ids)", `{"ids":[2.0,1e2]}`, `[{"id":2}]`),
		sqlStep("SELECT id FROM people WHERE name = ANY(:v)", `{"v":["b","a\",\"c",null]}`, `[{"id":2}]`),
		sqlStep("SELECT :v::jsonb AS j", `{"v":[1.10,{"k":"x"}]}`, `[{"j":[1.10,{"k":"x"}]}]`),
		sqlStep("SELECT :v::numeric[] AS a, '{}'::text[] AS e, '\\x0102'::bytea AS b", `{"v":[[1.10,null],[3,4]]}`,
			`[{"a":[[1.10,null],[3,4]],"e":[],"b":"AQI="}]`),
		sqlStep("SELECT concat(:s, repeat(:s, :i), :v) AS s", `{"s":"x","i":2}`, `[{"s":"xxx"}]`),
	)
	t.Run("types", func(t *testing.T) { testPostgresTypes(t, server) })
	t.Run("encoding", func(t *testing.T) { testPostgresEncoding(t, server) })
	t.Run("refusals", func(t *testing.T) { testPostgresRefusals(t, server) })
	t.Run("slow calls leave room", func(t *testing.T) { testPostgresSlowCalls(t, server) })
	t.Run("a lost reply", func(t *testing.T) { testPostgresLostReply(t, server) })
	t.Run("a restart costs no call", func(t *testing.T) {
		db := open(t, server.NewDatabase(t), "", script)
		server.Stop()
		run(t, db, sqlStep("SELECT 1", `{}`, "failed: ..."))
		for range 2 {
			server.Restart()
			run(t, db, commonSteps[0])
		}
	})
}

func TestOpenTouchesNothing(t *testing.T) {
	dir := t.TempDir()
	db, file := open(t, "sqlite:new.db", dir, script), filepath.Join(dir, "new.db")
	if _, err := os.Stat(file); err == nil {
		t.Error("Open made the file")
	}
	run(t, db, commonSteps[0])
	if _, err := os.Stat(file); err != nil {
		t.Error(err)
	}
}

func TestBadURLsAreNotQuoted(t *testing.T) {
	for _, url := range []string{"mysql://u:hunter2@h/db", "postgres://u:hunter2/x@h:port/db",
		"postgres://h/db?password=hunter2&sslmode=x", "sqlite:"} {
		if _, err := Open(url, "", ""); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gives %v", url, err)
		}
	}
}

func TestEveryMistakeIsReported(t *testing.T) {
	db := open(t, "sqlite::memory:", "", "")
	for statement, want := range map[string][]string{
		" -- nothing": {"statement: write a SQL statement"},
		"SELECT :nam, :nam; SELECT 2": {"statement: a tool runs one statement...",
			"statement: :nam names no parameter; did you mean :name?"},
		"SELECT ?, @name, $1": {"statement: ? binds nothing...", "statement: @name binds nothing...",
			"statement: $1 binds nothing..."},
		"SELECT '%{{name}}%', {{name}}": {"...write :name outside the quotes...", "...write :name, which is bound"},
		"SELECT 'open":                  {"statement: a quote is never closed..."},
		"begin":                         {"statement: each call is a transaction..."},
	} {
		_, err := New(Settings{Database: db, Statement: statement}, backendtest.Params(t, `{"name":{}}`))
		backendtest.ExpectMistakes(t, err, want...)
	}
}

func FuzzStatement(f *testing.F) {
	examples := []string{"[:a $q$ /* /* E'\\", "select $q$ :a $q$, x::text, E'\\'' /* :b */ -- :c\n where y in (:ids);"}
	for _, s := range commonSteps {
		examples = append(examples, s.Statement)
	}
	mutate.AddCorpus(f, 3000, examples...)
	f.Fuzz(func(t *testing.T, sql string) {
		for _, d := range []*dialect{sqliteDialect, postgresDialect} {
			end := 0
			for _, tokens := range d.statements(sql) {
				for _, token := range tokens {
					if token.start < end || token.text == "" || sql[token.start:token.end()] != token.text {
						t.Fatalf("token %+v is not in %q", token, sql)
					}
					end = token.end()
				}
			}
			parseStatement(sql, d, &backend.Diagnostics{})
		}
	})
}
