// Package offer suggests grants that a reviewer can choose without writing CEL.
//
// An offer starts from the request's own arguments, and loosens only those whose part it can tell from
// their names. Every other argument must keep its value, and no further one may be added. So a name that
// is not understood makes an offer narrower, never wider.
package offer

import (
	"slices"

	"github.com/mcptools/mcp-tools/internal/app/policy"
	"github.com/mcptools/mcp-tools/internal/app/review/access"
	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
)

// An Offer is a grant that can be made along with the approval of a request.
type Offer struct {
	// Sentence says which later calls are covered. It quotes a model's text, so it must be shown as text.
	Sentence string `json:"sentence"`
	// When is the grant's condition.
	When string `json:"when"`
	// Uses is a number of calls to suggest.
	Uses int `json:"uses"`
}

// Edits come by the dozen. Any other call may cost something each time.
const (
	usesForFiles = 50
	usesForOther = 10
)

// A subject is the call that offers are made from.
type subject struct {
	tool   string
	values map[string]any
	shape  schema.Shape
}

// For returns the offers for a request as it stands, narrowest first. It has none that the store would
// refuse, and so none at all for a reviewer who may not grant.
func For(r *access.Request) []Offer {
	if !r.MayGrant {
		return nil
	}
	input, err := schema.Compile(r.Schema)
	if err != nil {
		return nil
	}
	arguments, err := input.Prepare(r.CurrentArguments())
	if err != nil {
		return nil
	}
	s := subject{tool: r.Tool, values: arguments.Values, shape: input.Shape()}
	offers := s.sameValues()
	if !s.runsCode() {
		offers = slices.Concat(offers, s.sameFiles(), s.folders(), s.amounts())
	}
	call := registry.Call{Tool: r.Tool, Caller: r.Caller, Arguments: arguments}
	return slices.DeleteFunc(offers, func(o Offer) bool {
		if len(o.When) > calls.MaxConditionBytes {
			return true
		}
		holds, err := policy.Evaluate(o.When, call, input)
		return err != nil || !holds
	})
}

// sameValues offers repeats of the call, unless those are all the calls that the tool can have.
func (s subject) sameValues() []Offer {
	if len(s.values) == 0 {
		return nil
	}
	return []Offer{{
		Sentence: "Every argument has the same value as now.", When: "args == " + literal(s.values), Uses: usesForOther,
	}}
}
