package executor

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/internal/glob"
	"github.com/mcptools/mcp-tools/registry"
)

// A catalog is the tools, guards, limits and port that are in force together. It never changes:
// [Executor.Reload] replaces it whole.
type catalog struct {
	// Options have their defaults filled in.
	Options
	registry *registry.Registry
	port     port
	plans    sync.Map // tool name → *plan
	cache    *resultCache
	// redactedResults has the ids of kept results that these redactions are known to leave as they are.
	redactedResults *lru.Cache[string, struct{}]

	// users counts the requests and the running tools that hold the catalog.
	users sync.WaitGroup
	// replaced is closed when another catalog is in force.
	replaced chan struct{}
	// reloaded says that another was in force before.
	reloaded bool
}

func newCatalog(reg *registry.Registry, opts Options) (*catalog, error) {
	if err := checkOptions(reg, opts); err != nil {
		return nil, err
	}
	opts.Name = cmp.Or(opts.Name, "default")
	opts.Target = cmp.Or(opts.Target, DefaultTarget)
	opts.Expires = cmp.Or(opts.Expires, DefaultExpires)
	opts.AnswerWithin = cmp.Or(opts.AnswerWithin, DefaultAnswerWithin)
	opts.MaxResultBytes = cmp.Or(opts.MaxResultBytes, DefaultMaxResultBytes)
	opts.Guards, opts.Limits = slices.Clone(opts.Guards), slices.Clone(opts.Limits)
	opts.Confirms, opts.Budgets = slices.Clone(opts.Confirms), slices.Clone(opts.Budgets)
	opts.Previews, opts.HelperTools = slices.Clone(opts.Previews), slices.Clone(opts.HelperTools)
	for i := range opts.Confirms {
		opts.Confirms[i].Name = cmp.Or(opts.Confirms[i].Name, fmt.Sprint("rule ", i+1))
	}
	c := &catalog{Options: opts, registry: reg, port: newPort(opts.Port), replaced: make(chan struct{})}
	c.cache = newResultCache()
	c.redactedResults, _ = lru.New[string, struct{}](calls.MaxResults) // It fails only for a size below one.
	return c, nil
}

// A plan is everything that applies to one tool, worked out at its first call.
type plan struct {
	// Tool is nil if the tool is missing: unknown, or off target. The guards still redact what is said of it.
	*registry.Tool
	missing bool
	// helper is set for a helper tool, to which only the redactions apply.
	helper         HelperTool
	maxResultBytes int
	guards         []Guard
	redacts        bool
	confirms       []Confirm
	budgets        []Budget
	preview        Preview
	// asksOverBudget says that one of the budgets can make a call need approval.
	asksOverBudget bool
	// perRun and perCaller are the tool's quotas. countsRuns says that some
	// tool has one per run, so that this tool's calls must keep the run alive.
	perRun, perCaller []calls.Quota
	countsRuns        bool
	validity          calls.Validity
}

func (c *catalog) plan(name string) *plan {
	known, ok := c.plans.Load(name)
	if ok {
		return known.(*plan)
	}
	p := &plan{maxResultBytes: c.MaxResultBytes}
	for _, g := range c.Guards {
		if selects(g.Tools, g.Except, name) {
			p.guards = append(p.guards, g)
			p.redacts = p.redacts || g.Redact != nil
		}
	}
	if helper := HelperTool(name); c.offers(helper) {
		p.Tool, p.helper = helper.Tool(), helper
		c.plans.Store(name, p)
		return p
	}
	tool, ok := c.registry.Lookup(name)
	if !ok || !tool.OnTarget(c.Target) {
		p.missing = true
		return p
	}
	p.Tool, p.maxResultBytes = tool, cmp.Or(tool.MaxResultBytes, c.MaxResultBytes)
	if tool.Confirm != nil {
		p.confirms = []Confirm{{Name: "confirm", When: tool.Confirm}}
	}
	for _, rule := range c.Confirms {
		if selects(rule.Tools, rule.Except, name) {
			p.confirms = append(p.confirms, rule)
		}
	}
	for _, b := range c.Budgets {
		if selects(b.Tools, b.Except, name) {
			p.budgets = append(p.budgets, b)
			p.asksOverBudget = p.asksOverBudget || b.Over != nil
		}
	}
	for _, l := range c.Limits {
		p.addLimit(l)
	}
	for _, preview := range c.Previews {
		p.addPreview(preview)
	}
	p.validity = calls.Definition{
		Name: c.Name, Tool: name, Description: tool.Description,
		Schema: string(tool.Input.Declared()), Destination: tool.Destination, Port: c.port.kind(),
	}.Validity()
	c.plans.Store(name, p)
	return p
}

// selects reports whether a rule with these patterns applies to the named tool.
func selects(tools, except []string, name string) bool {
	return (len(tools) == 0 || glob.Any(tools, name)) && !glob.Any(except, name)
}

func checkOptions(reg *registry.Registry, opts Options) error {
	problems := []error{checkHelpers(reg, opts.HelperTools), checkCaches(reg, opts)}
	if opts.Expires < 0 || opts.MaxResultBytes < 0 || opts.MaxInFlight < 0 || opts.Log.Keep < 0 {
		problems = append(problems,
			errors.New("options Expires, MaxResultBytes, MaxInFlight and Log.Keep cannot be negative"))
	}
	var patterns []string
	for _, g := range opts.Guards {
		patterns = append(patterns, g.Tools...)
	}
	for _, rule := range opts.Confirms {
		patterns = append(patterns, rule.Tools...)
	}
	for _, preview := range opts.Previews {
		patterns = append(patterns, preview.Tools...)
	}
	for _, b := range opts.Budgets {
		patterns = append(patterns, b.Tools...)
		problems = append(problems, b.check())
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
		matchesPattern := func(t *registry.Tool) bool { return glob.Any([]string{pattern}, t.Name) }
		if !exact && !slices.ContainsFunc(tools, matchesPattern) {
			problems = append(problems, fmt.Errorf(
				"the pattern %q matches no tool; register the tools before making the executor", pattern))
		}
	}
	return errors.Join(problems...)
}
