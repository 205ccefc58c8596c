package executor

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/mcptools/mcp-tools/registry"
)

// filter takes a tool's result through the result guards, redacts it, caches it, and cuts it to size.
func (c *call) filter(ctx context.Context, result registry.Result) Reply {
	result, err := normalise(result)
	if err != nil {
		return Reply{Err: c.failure(ToolFailed, "failed", err)}
	}
	err = protect(func() (err error) {
		result, err = c.guardResult(ctx, result)
		return err
	})
	if err != nil {
		refusal := blocked(err, "A guard could not clear it.")
		refusal.Message = c.Tool + " ran, but its result is withheld. " + refusal.Message
		return Reply{Err: refusal}
	}
	c.cache(result)
	return Reply{Result: c.cutResult(ctx, result)}
}

func (c *call) guardResult(ctx context.Context, result registry.Result) (registry.Result, error) {
	for _, g := range c.plan.guards {
		if g.Result == nil {
			continue
		}
		guarded, err := g.Result(ctx, c.Call, result)
		if err != nil {
			return registry.Result{}, err
		}
		result, err = normalise(guarded)
		if err != nil {
			return registry.Result{}, err
		}
	}
	return c.plan.redactResult(result)
}

// normalise makes a result valid UTF-8, and its JSON compact. A JSON string becomes text.
func normalise(r registry.Result) (registry.Result, error) {
	if r.JSON == nil {
		r.Text = strings.ToValidUTF8(r.Text, "\uFFFD")
		return r, nil
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, bytes.ToValidUTF8(r.JSON, []byte("\uFFFD"))); err != nil {
		return r, fmt.Errorf("the result is not JSON: %w", err)
	}
	r.Text, r.JSON = "", compact.Bytes()
	if quoted := r.JSON; quoted[0] == '"' {
		r.JSON = nil
		err := json.Unmarshal(quoted, &r.Text)
		return r, err
	}
	return r, nil
}
