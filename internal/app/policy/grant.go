package policy

import (
	"errors"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
)

// keptConditions bounds the cache, since reviewers write new conditions for as long as a server runs.
const keptConditions = 256

// grantConditions are compiled conditions by their text. New fails only for a size below one.
var grantConditions, _ = lru.New[string, *Condition](keptConditions)

// Evaluate is the approval.Evaluator for grants. It reads a condition as it would a rule's, so
// what would be a mistake in a manifest, such as a misspelt argument, is an error.
func Evaluate(condition string, call registry.Call, input *schema.Schema) (bool, error) {
	compiled, cached := grantConditions.Get(condition)
	if !cached {
		var err error
		compiled, err = Compile(condition)
		if err != nil {
			return false, err
		}
		grantConditions.Add(condition, compiled)
	}
	tool := Tool{Name: call.Tool, Shape: input.Shape(), ReadOnly: call.ReadOnly}
	if mistakes := compiled.Check([]Tool{tool}); len(mistakes) > 0 {
		return false, errors.New(strings.Join(mistakes, "; "))
	}
	return compiled.Eval(call, tool.Shape)
}
