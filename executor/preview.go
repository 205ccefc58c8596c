package executor

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/registry"
)

// The bounds of a preview.
const (
	PreviewTimeout  = 5 * time.Second
	MaxPreviewBytes = 256 << 10
)

const (
	maxSummaryBytes = 300
	maxEffectBytes  = 16 << 10
	// A notice has only the beginning of a preview or an effect.
	maxAnnouncedBytes = 2 << 10
)

// A Preview shows reviewers what the calls of some tools would do. Of those that fit a tool, the first
// that has a Summary gives that, and the first that has a Handler or a Tool gives the preview.
type Preview struct {
	// Tools are the names of the tools, as [path.Match] patterns, less those of Except. None means all.
	Tools, Except []string
	// Summary words a call in one line.
	Summary func(registry.Call) string
	// Handler makes the preview from a call's arguments. It runs after the guards and before any approval,
	// so it must change nothing. Reviewers are shown its error, and can still decide.
	Handler registry.Handler
	// Tool, in place of Handler, names a tool that is run with the call's arguments and those of With. It
	// must be read-only, or With must make it so. No guard, limit or approval applies to that run.
	Tool string
	With map[string]json.RawMessage
	// Format is by default JSON for a JSON result, a diff for text that has one, and otherwise text.
	Format approval.PreviewFormat
	// Recheck makes the preview again just before the tool starts. If it differs, the approval is void,
	// and a new request shows what is true now.
	Recheck bool
}

func (p Preview) isMade() bool { return p.Handler != nil || p.Tool != "" }

func (p *plan) addPreview(more Preview) {
	if !selects(more.Tools, more.Except, p.Name) {
		return
	}
	summary := p.preview.Summary
	if summary == nil {
		summary = more.Summary
	}
	if !p.preview.isMade() {
		p.preview = more
	}
	p.preview.Summary = summary
}

// view returns what reviewers are to see of the prepared call. It fails only with errNoTimeToPreview.
func (c *call) view(ctx context.Context) (calls.View, error) {
	v := c.viewWithoutPreview()
	if !c.plan.preview.isMade() {
		return v, nil
	}
	whole, err := c.makePreview(ctx)
	if err != nil {
		return v, err
	}
	v.Preview = c.plan.showable(whole, MaxPreviewBytes)
	if c.plan.preview.Recheck {
		v.Preview.Recheck, v.Digest = true, previewDigest(whole)
	}
	return v, nil
}

func (c *call) viewWithoutPreview() calls.View {
	summary := strings.Join(strings.Fields(c.word(c.plan.preview.Summary)), " ")
	effect := cmp.Or(c.word(c.plan.Effect), c.plan.Destination, c.Tool)
	return calls.View{Summary: cutNote(summary, maxSummaryBytes), Effect: cutNote(effect, maxEffectBytes)}
}

// word returns nothing for a function that is nil, or panics.
func (c *call) word(f func(registry.Call) string) (text string) {
	if f == nil {
		return ""
	}
	err := protect(func() error {
		text = f(c.Call)
		return nil
	})
	if err != nil {
		c.e.logger.Error("a call could not be described", "tool", c.Tool, "error", c.clean(err.Error()))
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

// previewDigest takes all failures for one, since a reviewer who approves any has seen nothing.
func previewDigest(p approval.Preview) string {
	if p.Error != "" {
		return "failed"
	}
	return calls.Digest(string(p.Format), p.Content, fmt.Sprint(p.Truncated))
}
