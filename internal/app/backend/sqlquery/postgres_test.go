package sqlquery

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mcptools/mcp-tools/internal/testkit/backendtest"
	"github.com/mcptools/mcp-tools/internal/testkit/pgtest"
)

func testPostgresTypes(t *testing.T, server *pgtest.Server) {
	db := open(t, server.NewDatabase(t), "", `
		CREATE TYPE state AS ENUM ('new', 'on hold');
		CREATE DOMAIN amount AS numeric;
		CREATE DOMAIN amounts AS amount[];
		CREATE DOMAIN document AS jsonb;
		CREATE TABLE t (n int, doc jsonb, other document, data bytea, state state)`)
	const store = "INSERT INTO t (n, doc) VALUES (:i + :i, :v) RETURNING doc"
	run(t, db,
		sqlStep("SELECT :v::state[] AS a", `{"v":["new","on hold",null]}`, `[{"a":["new","on hold",null]}]`),
		sqlStep("SELECT :v::amount[] AS a, '{2}'::amounts AS b", `{"v":[1.10]}`, `[{"a":[1.10],"b":[2]}]`),
		sqlStep("SELECT '{1}'::money[] AS a", `{}`, `[{"a":["$1.00"]}]`),
		sqlStep("SELECT ARRAY[box '(1,1),(0,0)'] AS a", `{}`, `[{"a":"{(1,1),(0,0)}"}]`),
		sqlStep("SELECT count(*) AS n FROM t WHERE state NOT IN (:v)", `{"v":["on hold"]}`, `[{"n":0}]`),

		sqlStep("INSERT INTO t (data) VALUES (:s) RETURNING data, length(data)", `{"s":"AP8="}`,
			`[{"data":"AP8=","length":2}]`),
		sqlStep("SELECT data FROM t WHERE data IN (:v)", `{"v":["AP8="]}`, `[{"data":"AP8="}]`),
		sqlStep("SELECT :s::bytea AS b", `{"s":"\\x00ff"}`, `[{"b":"AP8="}]`),
		sqlStep("SELECT :s::bytea AS b", `{"s":""}`, `[{"b":""}]`),
		sqlStep("SELECT :s::bytea AS b", `{"s":"not base64!"}`, "tool-error: s: ...base64..."),

		sqlStep(store, `{"i":1,"v":"hello"}`, `[{"doc":"hello"}]`),
		sqlStep(store, `{"i":1,"v":"12"}`, `[{"doc":"12"}]`),
		sqlStep(store, `{"i":1,"v":"[1]"}`, `[{"doc":"[1]"}]`),
		sqlStep(store, `{"i":1,"v":1.10}`, `[{"doc":1.10}]`),
		sqlStep(store, `{"i":1,"v":true}`, `[{"doc":true}]`),
		sqlStep("INSERT INTO t (doc, other) VALUES (:i, :n) RETURNING doc, other", `{"i":5}`,
			`[{"doc":5,"other":null}]`),
		sqlStep("INSERT INTO t (other) VALUES (:v) RETURNING other", `{"v":[1,"x"]}`, `[{"other":[1,"x"]}]`),
		sqlStep(`SELECT jsonb_set('{}', '{k}', :n) AS j`, `{"n":2.5}`, `[{"j":{"k":2.5}}]`),
		sqlStep("SELECT :v::jsonb[] AS a", `{"v":["x",1,{"k":2}]}`, `[{"a":["x",1,{"k":2}]}]`),
		sqlStep("INSERT INTO t (doc) VALUES (:s) RETURNING doc", `{"s":"{\"k\":1}"}`, `[{"doc":{"k":1}}]`),
		sqlStep("INSERT INTO t (doc) VALUES (:s) RETURNING doc", `{"s":"12"}`, `[{"doc":"12"}]`),
		sqlStep("SELECT :s::jsonb AS j", `{"s":"12"}`, `[{"j":12}]`),
		sqlStep("SELECT CAST(:s AS jsonb) AS j", `{"s":"hello"}`, `[{"j":"hello"}]`),

		sqlStep("SELECT to_jsonb(:s::text) AS j, convert_to(:s, 'UTF8') AS b", `{"s":"[]"}`, `[{"j":"[]","b":"W10="}]`),
		sqlStep("SELECT :s::timestamptz AT TIME ZONE 'UTC' AS at", `{"s":"2026-01-02T03:00:00+02:00"}`,
			`[{"at":"2026-01-02 01:00:00"}]`),
	)
}

func testPostgresEncoding(t *testing.T, server *pgtest.Server) {
	run(t, open(t, server.URL, "", ""),
		sqlStep("CREATE DATABASE western ENCODING 'WIN1252' TEMPLATE template0", `{}`, `{"rows_affected":0}`))
	western := strings.Replace(server.URL, "/postgres?", "/western?", 1)
	for _, url := range []string{western, western + "&client_encoding=LATIN1"} {
		run(t, open(t, url, "", "CREATE TABLE t AS SELECT 'é' AS s"),
			sqlStep("SELECT length(:s) AS n, length(s) AS m, chr(233) AS s FROM t", `{"s":"José"}`,
				`[{"n":4,"m":1,"s":"é"}]`),
			sqlStep("SELECT :s AS s", `{"s":"日本"}`, "tool-error: ...WIN1252..."),
		)
	}
}

func testPostgresRefusals(t *testing.T, server *pgtest.Server) {
	db := open(t, server.NewDatabase(t), "", `
		CREATE TABLE t (n int);
		CREATE VIEW small AS SELECT n FROM t WHERE n < 10 WITH CHECK OPTION;
		CREATE FUNCTION spend(code text) RETURNS int LANGUAGE plpgsql AS $$ BEGIN
			RAISE EXCEPTION 'credit limit exceeded' USING ERRCODE = code, HINT = 'Spend less.', DETAIL = 'private';
		END $$;
		CREATE PROCEDURE half() LANGUAGE plpgsql AS $$ BEGIN
			INSERT INTO t VALUES (1); COMMIT; RAISE EXCEPTION 'stopped';
		END $$`)
	const exceeded = "tool-error: the database refused the statement: credit limit exceeded (Spend less.)"
	huge := Settings{Statement: "SELECT repeat('x', 40000000)", ReadOnly: true}
	run(t, db,
		sqlStep("SELECT :s::uuid", `{"s":"order-17"}`, `tool-error: ...invalid input syntax for type uuid: "order-17"`),
		sqlStep("SELECT :s::date", `{"s":"2026-02-30"}`, "tool-error: ...out of range..."),
		sqlStep("SELECT :s::text", `{"s":"a\u0000b"}`, "tool-error: ...0x00"),
		sqlStep("SELECT spend(:s)", `{"s":"P0001"}`, exceeded),
		sqlStep("SELECT spend(:s)", `{"s":"AB123"}`, exceeded),
		sqlStep("INSERT INTO small VALUES (:i)", `{"i":10}`, "tool-error: ...check option..."),
		sqlStep("CALL half()", `{}`, "tool-error: ...stopped; anything that it had committed by then stays"),
		step{huge, `{}`, "tool-error: a row is over 32 MiB..."},
		sqlStep("SELECT n FROM t", `{}`, `[{"n":1}]`),
	)
}

func testPostgresSlowCalls(t *testing.T, server *pgtest.Server) {
	db := open(t, server.NewDatabase(t), "", "")
	const sleeping = `SELECT count(*) AS n FROM pg_stat_activity
		WHERE wait_event = 'PgSleep' AND datname = current_database()`
	slow, _ := New(Settings{Database: db, Statement: "SELECT pg_sleep(60)"}, backendtest.Params(t, params))
	quick, _ := New(Settings{Database: db, Statement: sleeping}, backendtest.Params(t, params))
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	var sleepers sync.WaitGroup
	defer sleepers.Wait()
	defer cancel()
	for range 8 {
		sleepers.Go(func() { backendtest.Call(ctx, t, slow, `{}`) })
	}
	for backendtest.Call(ctx, t, quick, `{}`) != `[{"n":8}]` {
		if ctx.Err() != nil {
			t.Fatal("no call was answered beside eight slow ones")
		}
	}
}

func testPostgresLostReply(t *testing.T, server *pgtest.Server) {
	direct := server.NewDatabase(t)
	db := open(t, direct, "", "CREATE TABLE t (n int)")
	run(t, db, sqlStep("SELECT n FROM t", `{}`, `[]`))
	run(t, open(t, dropInsertReplies(t, direct), "", ""),
		sqlStep("INSERT INTO t VALUES (1)", `{}`, "tool-error: ...may have taken effect..."))
	run(t, db, sqlStep("SELECT n FROM t", `{}`, `[{"n":1}]`))
}

// dropInsertReplies returns the URL of a proxy that hangs up in place of
// reporting that an INSERT is done.
func dropInsertReplies(t *testing.T, database string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	address, err := url.Parse(database)
	if err != nil {
		t.Fatal(err)
	}
	host := address.Host
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go relayUntilInsert(client, host)
		}
	}()
	address.Host = listener.Addr().String()
	return address.String()
}

func relayUntilInsert(client net.Conn, host string) {
	defer client.Close()
	server, err := net.Dial("tcp", host)
	if err != nil {
		return
	}
	defer server.Close()
	go func() { _, _ = io.Copy(server, client) }()
	buffer := make([]byte, 64<<10)
	for {
		n, err := server.Read(buffer)
		if err != nil || bytes.Contains(buffer[:n], []byte("INSERT 0 1")) {
			return
		}
		_, _ = client.Write(buffer[:n])
	}
}
