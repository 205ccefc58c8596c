//go:build linux

package crash

import (
	"bytes"
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// approve leaves an approval in the store, so that only the store's failure stands before the effect.
func (p *project) approve(s *server) {
	p.t.Helper()
	p.run("approvals", "approve", p.want(s, bill, "approval-pending"))
}

// refuses checks that s runs neither the approved call nor a new one.
func (p *project) refuses(s *server, kind string) {
	p.t.Helper()
	p.want(s, bill, kind)
	p.want(s, `{"bill":2}`, kind)
	p.wantEffects(0)
}

func (p *project) says(s *server, why string) {
	p.t.Helper()
	if log := s.kill(); !strings.Contains(log, why) {
		p.t.Errorf("the log does not say %q:\n%s", why, log)
	}
}

func TestFullDisk(t *testing.T) {
	p := newProject(t, "inbox")
	disk := filepath.Dir(p.store)
	check(os.Mkdir(disk, 0o700))
	if err := unix.Mount("tmpfs", disk, "tmpfs", 0, "size=2m"); err != nil {
		t.Skipf("cannot mount a small disk (%v); TestFileSizeLimit stands in", err)
	}
	t.Cleanup(func() { check(unix.Unmount(disk, unix.MNT_DETACH)) })
	s := p.serve()
	p.approve(s)
	watcher := p.open()
	ready := func() bool { return watcher.Ping(t.Context()) == nil }
	p.eventually("the store to be ready", ready)

	filler := filepath.Join(disk, "filler")
	if os.WriteFile(filler, make([]byte, 2<<20), 0o600) == nil {
		t.Fatal("the disk is not full")
	}
	p.refuses(s, "internal-error")
	p.eventually("the store not to be ready", func() bool { return !ready() })
	check(os.Remove(filler))
	p.eventually("the store to be ready again", ready)
	p.settle(s, bill, paid)
	p.says(s, "disk is full")
}

func TestFileSizeLimit(t *testing.T) {
	p := newProject(t, "inbox")
	s := p.serve()
	p.approve(s)

	var usual unix.Rlimit
	check(unix.Getrlimit(unix.RLIMIT_FSIZE, &usual))
	check(unix.Prlimit(s.cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Max: usual.Max}, nil))
	p.refuses(s, "internal-error")
	check(unix.Prlimit(s.cmd.Process.Pid, unix.RLIMIT_FSIZE, &usual, nil))
	p.settle(s, bill, paid)
	p.says(s, "disk I/O error")
}

func TestUnwritableStore(t *testing.T) {
	p := newProject(t, "inbox")
	if os.Geteuid() == 0 {
		p.user = &syscall.Credential{Uid: nobody, Gid: nobody}
		check(os.Chown(p.dir, nobody, nobody))
		check(os.Chown(filepath.Join(p.dir, "effects"), nobody, nobody))
	}
	chmod := func(mode os.FileMode) {
		for _, file := range must(filepath.Glob(p.store + "*")) {
			check(os.Chmod(file, mode))
		}
	}
	s := p.serve()
	p.approve(s)
	s.kill()

	chmod(0o400)
	s = p.serve()
	p.refuses(s, "internal-error")
	p.says(s, "readonly database")
	chmod(0o600)
	p.settle(p.serve(), bill, paid)
}

func TestCorruptStore(t *testing.T) {
	for name, damage := range map[string]struct{ pages, kind, why string }{
		"header": {"SELECT 1", died, "not a database"},
		"tables": {
			"SELECT rootpage FROM sqlite_schema WHERE tbl_name != 'mcp_tools_version'", "internal-error", "malformed",
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, "inbox")
			s := p.serve()
			p.approve(s)
			// A clean exit leaves everything in the one file.
			s.stop()
			p.overwritePages(damage.pages)

			s = p.serve()
			p.refuses(s, damage.kind)
			p.says(s, damage.why)
		})
	}
}

// overwritePages destroys the pages of the store whose numbers a query selects.
func (p *project) overwritePages(query string) {
	const pageSize = 4096
	data := must(os.ReadFile(p.store))
	db := must(sql.Open("sqlite", p.store))
	rows := must(db.Query(query))
	for rows.Next() {
		var page int
		check(rows.Scan(&page))
		copy(data[(page-1)*pageSize:], bytes.Repeat([]byte{0xff}, pageSize))
	}
	check(rows.Err())
	check(db.Close())
	check(os.WriteFile(p.store, data, 0o600))
}
