package catalog

import (
	"cmp"

	"github.com/mcptools/mcp-tools/internal/app/manifest"
)

// shapeResults gives the rule's `max_result_bytes` and `cache` to those of its tools that have none yet.
func (b *builder) shapeResults(r manifest.Rule, tools []*draft) {
	var writers []*draft
	for _, d := range tools {
		d.spec.MaxResultBytes = cmp.Or(d.spec.MaxResultBytes, r.MaxResultBytes)
		switch {
		case r.Cache == 0 || d.spec.Cache > 0:
		case d.spec.ReadOnly:
			d.spec.Cache, d.cacheRule = r.Cache, r.Node
		default:
			writers = append(writers, d)
		}
	}
	if len(writers) > 0 {
		b.mismatchf(r.Node.At("cache"), "only a read-only tool can be cached; narrow this rule's `tools`, "+
			"or use `except`, to leave out %s", someNames(writers))
	}
}

// checkCaches reports, and does not cache, each cached tool that may need approval.
func (b *builder) checkCaches() {
	for _, d := range b.drafts {
		if d.spec.Cache == 0 || !d.mayAsk() {
			continue
		}
		d.spec.Cache = 0
		b.mismatchf(cmp.Or(d.cacheRule, d.node).At("cache"), "%s may need approval, so it cannot be cached; "+
			"take it out of `cache`, or out of what asks", d.spec.Name)
	}
}
