package pgtest

import (
	"bufio"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcptools/mcp-tools/internal/testkit/testenv"
)

// Round robin sends a client's successive transactions to different sessions.
const pgBouncerSettings = `[databases]
* = host=127.0.0.1 port=%d user=postgres
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 3
server_round_robin = 1
`

// BehindPgBouncer starts a PgBouncer in transaction mode for the length of the
// test, and returns the URL at which it serves location, one of s's databases.
func (s *Server) BehindPgBouncer(t testing.TB, location string) string {
	t.Helper()
	program := testenv.Program(t, "pgbouncer", "/usr/sbin/pgbouncer")
	port := freePort(t)
	settings := filepath.Join(s.dir, fmt.Sprintf("pgbouncer-%d.ini", port))
	must(t, os.WriteFile(settings, fmt.Appendf(nil, pgBouncerSettings, s.port, port), 0o644))

	cmd := s.command(program, settings)
	log, err := cmd.StderrPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	lines := bufio.NewScanner(log)
	for !strings.Contains(lines.Text(), "process up") {
		last := lines.Text()
		if !lines.Scan() {
			t.Fatalf("pgbouncer did not start: %s", last)
		}
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()

	address, err := url.Parse(location)
	must(t, err)
	address.Host = fmt.Sprint("127.0.0.1:", port)
	return address.String()
}
