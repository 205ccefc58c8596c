package sqlquery

import (
	"errors"
	"fmt"
	"testing"

	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/testkit/backendtest"
)

func testInspection(t *testing.T, newURL func() string) {
	expectations := [][2]string{
		{"SELECT nmae FROM people", "...nmae..."},
		{"DELETE FROM people WHERE id NOT IN (:ids) OR name = :s OR :i IS NULL", "<nil>"},
		{"SELEC 1", "...syntax error..."},
		{"DELETE FROM people WHERE id <> :ids", "...IN (:ids)..."},
		{"DROP TABLE pets", "<nil>"},
		{"SELECT concat(:s, :v) FROM pets", "<nil>"},
	}
	prepareAll := func(db *Database) ([]error, error) {
		var stmts []*statement
		for _, e := range expectations {
			diags := &backend.Diagnostics{Params: backendtest.Params(t, params)}
			stmts = append(stmts, parseStatement(e[0], db.dialect, diags))
		}
		return db.engine.inspect(t.Context(), db.initSQL, stmts)
	}
	inspect := func(db *Database) {
		t.Helper()
		problems, err := prepareAll(db)
		if err != nil {
			t.Fatal(err)
		}
		for i, e := range expectations {
			backendtest.Expect(t, fmt.Sprint(problems[i]), e[1])
		}
	}

	url := newURL()
	db := open(t, url, "", script)
	inspect(db)
	run(t, open(t, url, "", ""), sqlStep("SELECT id FROM people", `{}`, "failed: ...people..."))

	count := sqlStep("SELECT count(*) AS n FROM people LEFT JOIN pets ON false", `{}`, `[{"n":3}]`)
	run(t, db, count)
	inspect(db)
	run(t, db, count)

	_, err := prepareAll(open(t, newURL(), "", script+"INSERT INTO pets VALUES (99)"))
	if _, ok := errors.AsType[*InitError](err); !ok {
		t.Errorf("a script that cannot commit gives %v", err)
	}
}
