//go:build linux

package crash

import (
	"bufio"
	"database/sql"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/mcptools/mcp-tools/internal/testkit/pgtest"
)

func TestASpentApprovalSurvivesACrashOfPostgreSQL(t *testing.T) {
	postgres := pgtest.Start(t)
	admin := must(sql.Open("pgx", postgres.URL))
	defer admin.Close()
	must(admin.Exec("ALTER ROLE postgres SET synchronous_commit = off"))
	p := newProject(t, "inbox")
	p.store = postgres.URL
	s := p.serve()
	p.approve(s)
	must(admin.Exec("CHECKPOINT"))

	// While the WAL writer is suspended, a commit that does not wait for the disk
	// stays in memory. Killing it crashes the whole server.
	var writer int
	p.eventually("the WAL writer to be idle", func() bool {
		const idleWriter = "SELECT pid FROM pg_stat_activity WHERE wait_event = 'WalWriterMain'"
		return admin.QueryRow(idleWriter).Scan(&writer) == nil
	})
	check(syscall.Kill(writer, syscall.SIGSTOP))
	crash := sync.OnceFunc(func() { check(syscall.Kill(writer, syscall.SIGKILL)) })
	defer crash()
	p.settle(s, bill, paid)
	s.kill()
	crash()

	postgres.Restart()
	if kind, _ := p.serve().call(bill); kind == died || kind == "internal-error" {
		t.Fatalf("after the crash, the call ended as %s", kind)
	}
	p.wantEffects(1)
}

func TestACommandSaysThatItWaitsToOpenTheStore(t *testing.T) {
	p := newProject(t, "inbox")
	p.store = pgtest.Start(t).URL
	p.run("approvals", "list")
	admin := must(sql.Open("pgx", p.store))
	defer admin.Close()
	lock := must(admin.Begin())
	must(lock.Exec("LOCK mcp_tools_version"))

	cmd := p.command("log")
	stderr := bufio.NewScanner(must(cmd.StderrPipe()))
	check(cmd.Start())
	stderr.Scan()
	if !strings.Contains(stderr.Text(), "waiting to open the store") {
		t.Errorf("the command says %q", stderr.Text())
	}
	check(lock.Rollback())
	check(cmd.Wait())
}
