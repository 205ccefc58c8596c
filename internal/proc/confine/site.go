package confine

import (
	"fmt"
	"os"
	"slices"
)

// A Site is what the sandboxes of one server have in common: the files that none of them may reach, and the
// folders that any of them may write.
type Site struct {
	writable []route
	kept     []keptFile
	// home has an error if it is unknown.
	home route
}

// A keptFile is one that no confined program may change.
type keptFile struct {
	route
	// what names it in messages, as in: the store.
	what   string
	secret Secrecy
}

// Secrecy says who may read a file that no confined program may change.
type Secrecy int

const (
	// Public is for a file that any program may read.
	Public Secrecy = iota
	// Discreet is for one that is never part of a program's installation, but that a policy may open.
	Discreet
	// Secret is for one that no policy may open.
	Secret
)

// NewSite returns the site of the sandboxes with these policies. It keeps this process's binary.
func NewSite(policies ...Policy) *Site {
	home, _ := os.UserHomeDir() // Without one, the root stands in.
	s := &Site{home: follow(home)}
	for _, p := range policies {
		for _, path := range p.Write {
			s.writable = append(s.writable, follow(path))
		}
	}
	for _, path := range ownPaths() {
		s.Keep(path, "this program's binary", Public)
	}
	return s
}

// Keep has [New] refuse a policy that could change the file at an absolute path, which need not exist yet.
func (s *Site) Keep(path, what string, secret Secrecy) {
	s.kept = append(s.kept, keptFile{follow(path), what, secret})
}

// KeepDatabase keeps a SQLite file secret, and those that SQLite puts beside it.
func (s *Site) KeepDatabase(path, what string) {
	s.Keep(path, what, Secret)
	for _, suffix := range []string{"-wal", "-shm", "-journal"} {
		s.Keep(follow(path).end+suffix, "a part of "+what, Secret)
	}
}

// Writable returns the folder through which a confined program could change what is at path, or "".
func (s *Site) Writable(path string) string { return s.writableOn(follow(path)) }

func (s *Site) writableOn(r route) string {
	for _, folder := range s.writable {
		if folder.isAmong(r.passed) {
			return folder.path
		}
	}
	return ""
}

// trusts reports whether no confined program can have chosen what is at path.
func (s *Site) trusts(path string) bool { return s.Writable(path) == "" }

// check refuses a folder that a policy names.
func (s *Site) check(folder route, access access) error {
	for _, writable := range s.writable {
		if writable.isAmong(folder.aboveLinks) {
			return fmt.Errorf("%s leads through a symbolic link in %s, where a confined program could point it "+
				"anywhere; name the folder that it leads to", folder.path, writable.path)
		}
	}
	verb := "read"
	if access == writeAccess {
		verb = "write"
	}
	for _, file := range s.kept {
		if access == readAccess && file.secret != Secret {
			continue
		}
		if folder.isAmong(file.ancestry) || access == writeAccess && folder.isAmong(file.passed) {
			return fmt.Errorf("the sandbox may %s %s, which holds %s (%s); allow a narrower folder, or move that",
				verb, folder.path, file.what, file.path)
		}
		if link := folder.hardLinkTo(file.route); link != "" {
			return fmt.Errorf("the sandbox may %s %s, which is a hard link to %s (%s); remove the link",
				verb, link, file.what, file.path)
		}
	}
	return nil
}

// harmless reports whether a folder may be read although no policy names it.
func (s *Site) harmless(folder route) bool {
	holdsPrivateFile := slices.ContainsFunc(s.kept, func(file keptFile) bool {
		return file.secret != Public && folder.isAmong(file.ancestry)
	})
	return !holdsPrivateFile && !folder.isAmong(s.home.ancestry) && s.writableOn(folder) == ""
}
