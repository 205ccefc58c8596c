//go:build linux

package crash

import (
	"io"
	"os"
	"path/filepath"
	"testing"
)

// stop lets the server exit by itself, closing its store.
func (s *server) stop() {
	check(s.in.(io.Closer).Close())
	must(io.ReadAll(s.out))
}

// serveApproved returns a server whose store has an approval in its main file.
func (p *project) serveApproved() *server {
	s := p.serve()
	p.approve(s)
	s.stop()
	s = p.serve()
	p.want(s, `{"bill":9}`, "approval-pending")
	return s
}

func replaceWithCopy(path string) {
	check(os.WriteFile(path+".copy", must(os.ReadFile(path)), 0o600))
	check(os.Rename(path+".copy", path))
}

func TestNothingStartsOnFilesThatChanged(t *testing.T) {
	for name, change := range map[string]func(path string){
		"database deleted":  func(path string) { check(os.Remove(path)) },
		"database replaced": replaceWithCopy,
		"database renamed":  func(path string) { check(os.Rename(path, path+".old")) },
		"database linked":   func(path string) { check(os.Link(path, path+".link")) },
		"wal deleted":       func(path string) { check(os.Remove(path + "-wal")) },
		"wal replaced":      func(path string) { replaceWithCopy(path + "-wal") },
		"shm deleted":       func(path string) { check(os.Remove(path + "-shm")) },
		"folder renamed":    func(path string) { check(os.Rename(filepath.Dir(path), filepath.Dir(path)+".old")) },
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, "inbox")
			s := p.serveApproved()
			change(p.store)
			p.refuses(s, "internal-error")
			p.says(s, "stop every process that uses the store")
		})
	}
}

func TestASymbolicLinkServesUntilItIsRedirected(t *testing.T) {
	p := newProject(t, "inbox")
	p.run("approvals", "list")
	link := filepath.Join(p.dir, "link.db")
	check(os.Symlink(p.store, link))
	p.store = link
	s := p.serveApproved()

	check(os.Remove(link))
	check(os.Symlink("another.db", link))
	p.refuses(s, "internal-error")
}

func TestAServerWithDeletedFilesDoesNotUndoAnothersWorkAsItExits(t *testing.T) {
	p := newProject(t, "inbox")
	stale := p.serveApproved()
	check(os.Remove(p.store + "-wal"))
	check(os.Remove(p.store + "-shm"))
	fresh := p.serve()
	p.settle(fresh, bill, paid)
	fresh.stop()
	stale.stop()

	p.serve().call(bill)
	p.wantEffects(1)
}

func TestAServerSavesADeletedLogAsItExits(t *testing.T) {
	p := newProject(t, "inbox")
	s := p.serveApproved()
	p.settle(s, bill, paid)
	check(os.Remove(p.store + "-wal"))
	s.stop()

	p.serve().call(bill)
	p.wantEffects(1)
}
