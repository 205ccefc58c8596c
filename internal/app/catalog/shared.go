package catalog

import (
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/mcptools/mcp-tools/internal/redact"
)

// shared is what a Set has in common with those that were made from it.
type shared struct {
	// announceSecrets may be nil.
	announceSecrets func([]string)
	mask            atomic.Pointer[func(string) string]
	// secrets are those of every Set that has loaded, since a file or a kept server may still show an old one.
	secrets []string

	mu          sync.Mutex
	connections map[string]*connection // by key
}

// A connection is an upstream server or a database pool, and how often Sets hold it.
type connection struct {
	io.Closer
	key     string
	holders int
}

func newShared(announceSecrets func([]string)) *shared {
	return &shared{announceSecrets: announceSecrets, connections: map[string]*connection{}}
}

// connect returns the connection that an open Set has under key, or else a new
// one from open. Either way, s holds it until it is closed.
func (s *Set) connect(key string, open func() (io.Closer, error)) (_ io.Closer, reused bool, err error) {
	s.shared.mu.Lock()
	c, reused := s.shared.connections[key]
	if !reused {
		s.shared.mu.Unlock() // A server may take seconds to start.
		opened, err := open()
		if err != nil {
			return nil, false, err
		}
		c = &connection{Closer: opened, key: key}
		s.shared.mu.Lock()
		s.shared.connections[key] = c
	}
	defer s.shared.mu.Unlock()
	c.holders++
	s.held = append(s.held, c)
	return c.Closer, reused, nil
}

// release gives up the connections of s, and returns those that no other Set holds.
func (s *Set) release() (unused []*connection) {
	s.shared.mu.Lock()
	defer s.shared.mu.Unlock()
	for _, c := range s.held {
		c.holders--
		if c.holders > 0 {
			continue
		}
		unused = append(unused, c)
		if s.shared.connections[c.key] == c {
			delete(s.shared.connections, c.key)
		}
	}
	s.held = nil
	return unused
}

// addSecrets masks more secrets, and reports whether there is any. undo is for a Set that fails to load:
// half of a typed secret could be an ordinary word. Sets are made one at a time.
func (h *shared) addSecrets(more []string) (hasSecrets bool, undo func()) {
	before := h.secrets
	all := slices.Concat(before, more)
	slices.Sort(all)
	h.setSecrets(slices.Compact(all))
	return len(all) > 0, func() { h.setSecrets(before) }
}

func (h *shared) setSecrets(secrets []string) {
	h.secrets = secrets
	h.mask.Store(new(redact.Values(secrets)))
	if h.announceSecrets != nil {
		h.announceSecrets(secrets)
	}
}

// hide masks the secrets.
func (h *shared) hide(text string) string { return (*h.mask.Load())(text) }
