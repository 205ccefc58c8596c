package executor

import (
	"context"
	"maps"
	"sync"

	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/schema"
)

// This file finds a call that started before a reload, for a retry that has no resume token. By now
// its tool may be gone, blocked, or have other defaults or another destination. Taken as a new call,
// the retry would be told that nothing ran, or would run a second time.

// definitions are the forms that one tool has had, each with the schema that read its arguments.
type definitions map[calls.Validity]*schema.Schema

// startedTools remembers the definitions under which an executor has stored a started call.
type startedTools struct {
	mu     sync.Mutex
	byName map[string]definitions
}

func (s *startedTools) add(p *plan) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byName[p.Name] == nil {
		s.byName[p.Name] = definitions{}
	}
	s.byName[p.Name][p.validity] = p.Input
}

func (s *startedTools) definitions(tool string) definitions {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.byName[tool])
}

// joinStartFromBeforeReload reports whether the request may be the retry of a call that has started.
// It then waits for that call, or has its answer.
func (w *wait) joinStartFromBeforeReload(ctx context.Context) bool {
	c := w.call
	if !c.catalog.reloaded {
		return false
	}
	for validity, input := range c.e.startedTools.definitions(c.Tool) {
		step, cancel := c.stepContext(ctx)
		arguments, err := input.PrepareContext(step, c.unprepared)
		cancel()
		if err != nil {
			continue
		}
		earlier := *c
		earlier.Arguments = arguments
		proposal := earlier.proposal(needs{})
		proposal.Validity, proposal.StartedOnly = validity, true
		if w.joinIfStored(ctx, proposal) {
			return true
		}
	}
	return false
}
