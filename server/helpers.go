package server

import (
	"sync/atomic"

	"github.com/mcptools/mcp-tools/executor"
)

// A helperCall is a call of a helper tool, which every agent may make. Whether it is allowed depends on the
// tool of the call that it names, which only the executor can look up.
type helperCall struct {
	s *Server
	p *peer
	// tool is the helper's own name until the executor has asked about another.
	tool atomic.Pointer[string]
}

// admitHelper has the executor ask about the tool that request turns out to concern.
func (s *Server) admitHelper(p *peer, request *executor.Request) *helperCall {
	h := &helperCall{s: s, p: p}
	h.tool.Store(new(request.Tool))
	request.MayUse = h.mayUse
	return h
}

func (h *helperCall) mayUse(tool string) bool {
	h.tool.Store(&tool) // First, so that no reload can come between this check and the next unnoticed.
	return h.s.mayResume(h.p, tool) && h.isStillAllowed()
}

func (h *helperCall) isStillAllowed() bool { return h.s.mayStillCall(h.p, *h.tool.Load()) }
