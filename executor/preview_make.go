package executor

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strings"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/plainjson"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
)

// errNoTimeToPreview means that the caller must be answered, or has left, before a preview is done.
var errNoTimeToPreview = errors.New("no time is left for the preview")

// makePreview returns the whole preview, or one that says why it failed. Its only error is errNoTimeToPreview.
func (c *call) makePreview(ctx context.Context) (approval.Preview, error) {
	// A request that has just come may overrun its time, or under a short one no preview would ever be done.
	if time.Since(c.received) > briefStep {
		var cancel context.CancelFunc
		ctx, cancel = c.stepContext(ctx)
		defer cancel()
	}
	making, cancel := context.WithTimeout(ctx, PreviewTimeout)
	defer cancel()
	done, snapshot := make(chan approval.Preview, 1), *c
	go func() { done <- snapshot.runPreview(making) }()
	var made approval.Preview
	select {
	case made = <-done:
	case <-making.Done():
	}
	switch {
	case ctx.Err() != nil:
		return made, errNoTimeToPreview
	case making.Err() != nil:
		made = approval.Preview{Format: c.plan.preview.Format, Error: "it took longer than " + PreviewTimeout.String()}
	}
	return made, nil
}

func (c *call) runPreview(ctx context.Context) approval.Preview {
	// A service that knows a call by its id must not answer the real call with what it told the preview.
	call := c.Call
	call.ID = "preview-" + newID()
	ctx = registry.NewContext(ctx, call, nil)

	rule := c.plan.preview
	var result registry.Result
	err := protect(func() (err error) {
		if rule.Handler != nil {
			result, err = rule.Handler(ctx, c.Arguments)
		} else {
			result, err = rule.runTool(ctx, c.catalog.registry, c.Arguments)
		}
		return err
	})
	if err == nil {
		result, err = normalise(result)
	}
	if panicked, ok := errors.AsType[*panicError](err); ok {
		err = fmt.Errorf("panic: %v", panicked.value)
	}
	if err != nil {
		return approval.Preview{Format: rule.Format, Error: cmp.Or(err.Error(), "it failed")}
	}
	return previewOf(result, rule.Format)
}

// CheckTool returns why tool cannot be the preview's Tool, if it cannot. A tool that ignored a misspelt
// argument for a dry run would have its effect before anybody approved it.
func (p Preview) CheckTool(tool *registry.Tool) error {
	if !tool.ReadOnly && len(p.With) == 0 {
		return fmt.Errorf("%s is not read-only, and a preview runs unasked; give it the arguments of a dry run", p.Tool)
	}
	for name := range p.With {
		if _, declared := tool.Input.Shape().Property(name); !declared {
			return fmt.Errorf("%s has no argument %q", p.Tool, name)
		}
	}
	return nil
}

// runTool gives the tool those of the call's arguments that it takes, and those of With.
func (p Preview) runTool(ctx context.Context, tools *registry.Registry, of schema.Arguments) (registry.Result, error) {
	tool, found := tools.Lookup(p.Tool)
	if !found {
		return registry.Result{}, fmt.Errorf("there is no tool %s", p.Tool)
	}
	if err := p.CheckTool(tool); err != nil {
		return registry.Result{}, err
	}
	var arguments map[string]json.RawMessage
	if err := json.Unmarshal(of.JSON, &arguments); err != nil {
		return registry.Result{}, err
	}
	shape := tool.Input.Shape()
	maps.DeleteFunc(arguments, func(name string, _ json.RawMessage) bool {
		_, declared := shape.Property(name)
		// A further argument of the model's might be another spelling of one in With.
		return !declared && (!shape.Open() || len(p.With) > 0)
	})
	maps.Copy(arguments, p.With)
	text, err := plainjson.Marshal(arguments)
	if err != nil {
		return registry.Result{}, err
	}
	prepared, err := tool.Input.PrepareContext(ctx, text)
	if err == nil && tool.Check != nil {
		err = tool.Check(prepared)
	}
	if err != nil {
		return registry.Result{}, fmt.Errorf("%s does not take these arguments: %w", p.Tool, err)
	}
	return tool.Handler(ctx, prepared)
}

var (
	diffStart = regexp.MustCompile(`(?m)^(diff --git |--- .*\n\+\+\+ .*\n@@ -\d)`)
	// fencedDiff is how a server that writes for a model wraps one.
	fencedDiff = regexp.MustCompile("(?s)^`{3,}diff\n(.*\n)`{3,}\\s*$")
)

// previewOf takes the format from the result itself, unless one is wanted that the result can have.
func previewOf(r registry.Result, wanted approval.PreviewFormat) approval.Preview {
	p := approval.Preview{Content: r.String(), Truncated: r.Truncated}
	if fenced := fencedDiff.FindStringSubmatch(r.Text); fenced != nil {
		p.Content = fenced[1]
	}
	switch {
	case wanted == approval.TableFormat && r.JSON != nil && strings.HasPrefix(p.Content, "["):
		p.Format = wanted
	case wanted == approval.TextFormat || wanted == approval.DiffFormat:
		p.Format = wanted
	case r.JSON != nil:
		p.Format = approval.JSONFormat
	case diffStart.MatchString(p.Content):
		p.Format = approval.DiffFormat
	default:
		p.Format = approval.TextFormat
	}
	return p
}
