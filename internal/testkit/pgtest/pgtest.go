// Package pgtest runs a private PostgreSQL server for the length of a test.
package pgtest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/mcptools/mcp-tools/internal/testkit/testenv"
)

// Server is a running PostgreSQL that listens on loopback and trusts everybody.
type Server struct {
	// URL is that of the server's first database.
	URL string

	t         testing.TB
	bin, dir  string
	port      int
	stopped   bool
	databases atomic.Int32
}

// Start creates a server, which is removed when the test ends.
func Start(t testing.TB) *Server {
	t.Helper()
	// Debian keeps the server's programs off the PATH.
	debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/pg_ctl")
	control, err := filepath.EvalSymlinks(testenv.Program(t, append([]string{"pg_ctl"}, debian...)...))
	must(t, err)
	// Not t.TempDir: the server's user must be able to reach the folder.
	dir, err := os.MkdirTemp("", "pgtest")
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	must(t, os.Chmod(dir, 0o777))

	s := &Server{t: t, bin: filepath.Dir(control), dir: dir, port: freePort(t), stopped: true}
	s.URL = s.url("postgres")
	s.run(t, "initdb", "--auth=trust", "--username=postgres", "--no-sync", "--encoding=UTF8", "--locale=C")
	t.Cleanup(s.Stop)
	s.Restart()
	return s
}

// Stop ends the server as a crash would.
func (s *Server) Stop() {
	if !s.stopped {
		s.run(s.t, "pg_ctl", "stop", "--mode=immediate")
		s.stopped = true
	}
}

// Restart starts the server again, on the same port and with the same data.
func (s *Server) Restart() {
	s.Stop()
	options := fmt.Sprintf("-h 127.0.0.1 -p %d -k %s -F", s.port, s.dir)
	s.run(s.t, "pg_ctl", "start", "--wait", "--log", filepath.Join(s.dir, "log"), "-o", options)
	s.stopped = false
}

// BecomeStandby restarts the server as a hot standby, which SELECT pg_promote() ends.
func (s *Server) BecomeStandby() {
	s.Stop()
	must(s.t, os.WriteFile(filepath.Join(s.dir, "data", "standby.signal"), nil, 0o644))
	s.Restart()
}

// NewDatabase creates an empty database and returns its URL. Options are those
// of createdb, such as "--encoding=LATIN1".
func (s *Server) NewDatabase(t testing.TB, options ...string) string {
	t.Helper()
	name := fmt.Sprint("test", s.databases.Add(1))
	s.run(t, "createdb", append([]string{"--maintenance-db", s.URL, "--template=template0", name}, options...)...)
	return s.url(name)
}

func (s *Server) url(database string) string {
	return fmt.Sprintf("postgres://postgres@127.0.0.1:%d/%s?sslmode=disable", s.port, database)
}

func (s *Server) run(t testing.TB, program string, args ...string) {
	t.Helper()
	out, err := s.command(filepath.Join(s.bin, program), args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", program, err, out)
	}
}

func (s *Server) command(path string, args ...string) *exec.Cmd {
	argv := append([]string{path}, args...)
	if os.Geteuid() == 0 { // PostgreSQL and PgBouncer refuse to run as root.
		argv = append([]string{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"}, argv...)
	}
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = s.dir
	cmd.Env = append(os.Environ(), "HOME="+s.dir, "PGDATA="+filepath.Join(s.dir, "data"))
	return cmd
}

func freePort(t testing.TB) int {
	t.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer l.Close()
	return l.Addr().(*net.TCPAddr).Port
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
