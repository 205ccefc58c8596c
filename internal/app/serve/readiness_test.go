package serve_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"testing"

	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/store/sqlstore"
)

func startOnSQLite(t *testing.T) (r *rig, path string) {
	path = filepath.Join(t.TempDir(), "state.db")
	st, err := sqlstore.Open(t.Context(), path)
	must(t, err)
	t.Cleanup(func() { _ = st.Close() })
	return start(t, &rig{auth: team, exec: executor.Options{Store: st}}), path
}

func TestAStoreThatCanOnlyBeReadIsNotReady(t *testing.T) {
	t.Parallel()
	r, path := startOnSQLite(t)
	other, err := sql.Open("sqlite", path+"?_txlock=immediate&_pragma=busy_timeout(10000)")
	must(t, err)
	defer other.Close()
	lock, err := other.Begin()
	must(t, err)

	r.awaitReadiness(503)
	contains(t, r.send("GET /metrics", "", "").body, "mcp_tools_store_up 0", "mcp_tools_open_requests{")
	must(t, lock.Rollback())
	r.awaitReadiness(200)
	contains(t, r.send("GET /metrics", "", "").body, "mcp_tools_store_up 1")
}

func TestReadinessNamesDeletedFiles(t *testing.T) {
	t.Parallel()
	r, path := startOnSQLite(t)
	if err := os.Remove(path); err != nil {
		t.Skipf("this system keeps an open file from being deleted: %v", err)
	}
	answer := r.send("GET /readyz", "", "")
	equal(t, "/readyz", answer.status, 503)
	contains(t, answer.body, "the store's files were deleted")
}
