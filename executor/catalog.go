package executor

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/internal/glob"
	"github.com/mcptools/mcp-tools/registry"
)

// A plan is everything that applies to one tool, worked out at its first call.
type plan struct {
	*registry.Tool
	guards  []Guard
	redacts bool
	// perRun and perCaller are the tool's quotas. countsRuns says that some
	// tool has one per run, so that this tool's calls must keep the run alive.
	perRun, perCaller []calls.Quota
	countsRuns        bool
	validity          calls.Validity
}

// plan returns nil for a tool that is unknown or off target.
func (e *Executor) plan(name string) *plan {
	if p, ok := e.plans.Load(name); ok {
		return p.(*plan)
	}
	tool, ok := e.registry.Lookup(name)
	if !ok || !tool.OnTarget(e.opts.Target) {
		return nil
	}
	p := &plan{Tool: tool}
	for _, g := range e.opts.Guards {
		if matches(g.Tools, name) {
			p.guards = append(p.guards, g)
			p.redacts = p.redacts || g.Redact != nil
		}
	}
	for _, l := range e.opts.Limits {
		p.addLimit(l)
	}
	port := "asked"
	switch {
	case e.inbox:
		port = "inbox"
	case e.opts.Port == nil:
		port = "none"
	}
	p.validity = calls.Definition{
		Name: e.opts.Name, Tool: name, Description: tool.Description,
		Schema: string(tool.Input.Declared()), Destination: tool.Destination, Port: port,
	}.Validity()
	e.plans.Store(name, p)
	return p
}

func matches(patterns []string, name string) bool {
	return len(patterns) == 0 || glob.Any(patterns, name)
}

func checkOptions(reg *registry.Registry, opts Options) error {
	var problems []error
	if opts.Expires < 0 || opts.MaxResultBytes < 0 || opts.MaxInFlight < 0 {
		problems = append(problems, errors.New("options Expires, MaxResultBytes and MaxInFlight cannot be negative"))
	}
	var patterns []string
	for _, g := range opts.Guards {
		patterns = append(patterns, g.Tools...)
	}
	for _, l := range opts.Limits {
		patterns = append(patterns, l.Tools...)
		if l.MaxCalls < 0 || l.Rate < 0 || (l.Rate > 0 && l.Per <= 0) {
			problems = append(problems, errors.New("a limit cannot be negative, and its Rate needs a period in Per"))
		}
	}
	if opts.AllowUnmatchedPatterns {
		return errors.Join(problems...)
	}
	tools := reg.Tools()
	for _, pattern := range patterns {
		_, exact := reg.Lookup(pattern)
		if !exact && !slices.ContainsFunc(tools, func(t *registry.Tool) bool { return matches([]string{pattern}, t.Name) }) {
			problems = append(problems, fmt.Errorf("the pattern %q matches no tool; register the tools before making the executor", pattern))
		}
	}
	return errors.Join(problems...)
}
