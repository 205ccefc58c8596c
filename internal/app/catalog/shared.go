package catalog

import (
	"io"
	"maps"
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

	mu          sync.Mutex
	connections map[string]*connection // by key
	secrets     map[*Set][]string      // of each open Set
}

// A connection is an upstream server or a database pool, and how often Sets hold it.
type connection struct {
	io.Closer
	key     string
	holders int
}

func newShared(announceSecrets func([]string)) *shared {
	return &shared{
		announceSecrets: announceSecrets,
		connections:     map[string]*connection{},
		secrets:         map[*Set][]string{},
	}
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

// addSecrets masks the secrets of s, and reports whether any open Set has a secret.
func (h *shared) addSecrets(s *Set) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.secrets[s] = s.Manifest.Secrets
	return len(h.updateMask()) > 0
}

// removeSecrets leaves those of the last Set masked, since the program may still log.
func (h *shared) removeSecrets(s *Set) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.secrets, s)
	if len(h.secrets) > 0 {
		h.updateMask()
	}
}

func (h *shared) updateMask() (secrets []string) {
	secrets = slices.Concat(slices.Collect(maps.Values(h.secrets))...)
	slices.Sort(secrets)
	secrets = slices.Compact(secrets)
	h.mask.Store(new(redact.Values(secrets)))
	if h.announceSecrets != nil {
		h.announceSecrets(secrets)
	}
	return secrets
}

// hide masks the secrets of every open Set.
func (h *shared) hide(text string) string { return (*h.mask.Load())(text) }
