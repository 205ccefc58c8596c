// Package registry holds tool declarations.
//
// A tool is a [Spec]: a name, a description, a schema and a handler. Add one
// with a raw schema through [Registry.Add], or from a typed Go function through
// [AddFunc]. A registry only describes tools; package executor runs them.
package registry

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/mcptools/mcp-tools/schema"
)

// MaxTools is the most tools that a registry holds.
const MaxTools = 10_000

var validName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// A Registry is a set of tools in the order they were added. It is safe for
// concurrent use, and its zero value is empty and ready.
type Registry struct {
	mu     sync.RWMutex
	tools  []*Tool
	byName map[string]*Tool
}

// A Tool is a registered [Spec], with defaults filled in. It must not be changed.
type Tool struct {
	Spec
	// Input is the compiled InputSchema.
	Input *schema.Schema
}

// OnTarget reports whether target offers the tool.
func (t *Tool) OnTarget(target string) bool {
	return len(t.Targets) == 0 || slices.Contains(t.Targets, target)
}

// New returns an empty registry.
func New() *Registry { return &Registry{} }

// Add registers a tool. It refuses a name that is taken, and a spec that is
// incomplete or contradicts itself.
func (r *Registry) Add(spec Spec) error {
	tool, err := compile(spec)
	if err != nil {
		return fmt.Errorf("tool %q: %w", spec.Name, err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.byName[spec.Name] != nil:
		return fmt.Errorf("tool %q: the name is taken; give each tool its own", spec.Name)
	case len(r.tools) == MaxTools:
		return fmt.Errorf("tool %q: a registry holds at most %d tools", spec.Name, MaxTools)
	case r.byName == nil:
		r.byName = map[string]*Tool{}
	}
	r.byName[spec.Name] = tool
	r.tools = append(r.tools, tool)
	return nil
}

// Lookup returns the tool with the given name.
func (r *Registry) Lookup(name string) (*Tool, bool) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	tool, ok := r.byName[name]
	return tool, ok
}

// Tools returns every tool, in the order they were added.
func (r *Registry) Tools() []*Tool {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return slices.Clone(r.tools)
}

func compile(spec Spec) (*Tool, error) {
	switch {
	case !validName.MatchString(spec.Name):
		return nil, errors.New("a name is 1 to 64 letters, digits, '_' or '-'")
	case strings.TrimSpace(spec.Description) == "":
		return nil, errors.New("add a description: the model chooses tools by it")
	case spec.Handler == nil:
		return nil, errors.New("add a handler")
	case spec.Timeout < 0 || spec.Retries < 0:
		return nil, errors.New("timeout and retries cannot be negative")
	case spec.Retries > 0 && !spec.ReadOnly && !spec.Idempotent:
		return nil, errors.New("only a read-only or idempotent tool can be retried")
	case spec.MaxResultBytes < 0 || spec.Cache < 0:
		return nil, errors.New("the size of a result and the time to cache it cannot be negative")
	case spec.Cache > 0 && !spec.ReadOnly:
		return nil, errors.New("only a read-only tool can be cached")
	case spec.Cache > 0 && spec.Confirm != nil:
		return nil, errors.New("a tool that may need approval cannot be cached")
	case spec.OutputSchema != nil && !json.Valid(spec.OutputSchema):
		return nil, errors.New("the output schema is not JSON")
	}
	if spec.InputSchema == nil {
		spec.InputSchema = json.RawMessage(`{"type":"object"}`)
	}
	spec.Timeout = cmp.Or(spec.Timeout, DefaultTimeout)
	spec.Targets = slices.Clone(spec.Targets)
	input, err := schema.Compile(spec.InputSchema)
	if err != nil {
		return nil, fmt.Errorf("input schema: %w", err)
	}
	return &Tool{Spec: spec, Input: input}, nil
}
