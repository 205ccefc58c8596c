package catalog

import (
	"bytes"
	"context"

	"github.com/mcptools/mcp-tools/internal/app/manifest"
	"github.com/mcptools/mcp-tools/registry"
)

// Relist returns a new Set with the manifest of s, whatever its file says by
// now, and the tools that its servers have at present. s must be open, and
// both must be closed.
//
// Nobody is at hand to correct the manifest, so what a server's change makes
// wrong in it is a warning: a rule may name a tool that is gone, a new tool whose
// name is taken is left out, and a condition that does not fit a new or changed
// tool counts as true for it.
func (s *Set) Relist(ctx context.Context) (*Set, error) {
	opts := s.opts
	opts.Previous = s
	return build(ctx, s.Manifest.AsParsed(), opts, s.byName)
}

// mismatchf reports that the manifest does not fit the tools that are on offer.
func (b *builder) mismatchf(n *manifest.Node, format string, args ...any) {
	if b.relisted != nil {
		b.Manifest.Warnf(n, format, args...)
		return
	}
	b.Manifest.Errorf(n, format, args...)
}

// owner returns the tool that has the first claim to a name, or nil. In a
// relisting, no server takes a name from another by coming earlier in the manifest.
func (b *builder) owner(name string, claimant *manifest.Node) *draft {
	if earlier := b.relisted[name]; earlier != nil && earlier.node != claimant {
		return earlier
	}
	return b.byName[name]
}

// changedSinceOpen reports whether the manifest was never checked against the schema of spec by [Open].
func (b *builder) changedSinceOpen(spec registry.Spec) bool {
	if b.relisted == nil {
		return false
	}
	earlier := b.relisted[spec.Name]
	return earlier == nil || earlier.changed || !bytes.Equal(earlier.spec.InputSchema, spec.InputSchema)
}
