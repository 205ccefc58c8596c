package serve

import (
	"errors"
	"net/http"

	"github.com/mcptools/mcp-tools/internal/app/manifest"
)

// Reload replaces who may use the service, together with whatever swapTools replaces: a
// request that arrives meanwhile waits for both. After an error, nothing has changed.
// newLink says that the last reviewer is gone, so [Service.Announce] has a link to print.
// A call whose agent may no longer make it has stopped waiting by the time that Reload returns.
func (s *Service) Reload(auth manifest.Auth, swapTools func() error) (newLink bool, err error) {
	newLink, err = s.swap(auth, swapTools)
	s.mu.RLock()
	parts := s.parts
	s.mu.RUnlock()
	if err == nil && parts != nil {
		parts.MCP.RecheckAgents()
	}
	return newLink, err
}

func (s *Service) swap(auth manifest.Auth, swapTools func() error) (newLink bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	ids, err := s.newIdentities(auth, s.ids)
	if err != nil {
		return false, err
	}
	// This holds on loopback and with --allow-unauthenticated too: `auth` may be missing by accident.
	if s.ids.agents && !ids.agents {
		return false, errors.New("`auth` has no agents or oidc left, which would let anybody who can connect " +
			"call every tool; that needs a restart")
	}
	if err := swapTools(); err != nil {
		return false, err
	}
	newLink = ids.linkToken != "" && s.ids.linkToken == ""
	s.ids = ids
	if s.parts != nil {
		s.handler = s.routes(*s.parts, ids)
	}
	return newLink, nil
}

func (s *Service) currentIdentities() identities {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.ids
}

// route serves a request under the identities that hold when it arrives.
func (s *Service) route(w http.ResponseWriter, r *http.Request) {
	s.mu.RLock()
	handler := s.handler
	s.mu.RUnlock()
	handler.ServeHTTP(w, r)
}
