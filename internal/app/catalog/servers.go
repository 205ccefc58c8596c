package catalog

import (
	"context"
	"strings"
	"sync"

	"github.com/mcptools/mcp-tools/internal/app/backend/upstream"
	"github.com/mcptools/mcp-tools/internal/app/manifest"
	"github.com/mcptools/mcp-tools/schema"
)

// connectServers starts all upstreams at once, and adds their tools in the manifest's order.
func (b *builder) connectServers(ctx context.Context) {
	declared := b.Manifest.Servers
	servers, errs := make([]*upstream.Server, len(declared)), make([]error, len(declared))
	var wg sync.WaitGroup
	for i, s := range declared {
		if !s.Node.Faulty() && (s.Command != nil || s.URL != "") {
			wg.Go(func() { servers[i], errs[i] = upstream.Connect(ctx, b.upstreamSettings(s)) })
		}
	}
	wg.Wait()
	for i, s := range declared {
		if errs[i] != nil {
			b.Manifest.Errorf(s.Node, "the server %q: %v", s.Name, errs[i])
		}
		if servers[i] == nil {
			b.unlisted = append(b.unlisted, s.Prefix)
			continue
		}
		b.closers = append(b.closers, servers[i])
		b.addUpstreamTools(s, servers[i])
	}
}

func (b *builder) upstreamSettings(s manifest.Server) upstream.Settings {
	settings := upstream.Settings{
		Name: s.Name, URL: s.URL, Headers: s.Headers, Prefix: s.Prefix, Include: s.Include, Logger: b.logger,
	}
	if c := s.Command; c != nil {
		settings.Argv, settings.Dir, settings.Env = c.Argv, c.Dir, c.Env
	}
	return settings
}

// addUpstreamTools leaves out a tool that cannot be used, and keeps the others.
func (b *builder) addUpstreamTools(s manifest.Server, server *upstream.Server) {
	for _, warning := range server.Warnings() {
		b.Manifest.Warnf(s.Node, "%s", warning)
	}
	for _, spec := range server.Tools() {
		if first := b.byName[spec.Name]; first != nil {
			b.Manifest.Errorf(s.Node, "the server %q has a tool %q, and so has line %d; give the server a `prefix`, or narrow its `include`",
				s.Name, spec.Name, first.node.Line())
			continue
		}
		if spec.InputSchema == nil {
			spec.InputSchema = []byte(`{"type":"object"}`)
		}
		input, err := schema.Compile(spec.InputSchema)
		if err != nil {
			b.Manifest.Warnf(s.Node, "the server %q: the tool %q is left out, for its input schema: %v", s.Name, spec.Name, err)
			continue
		}
		// Only the text is kept of a result that has both forms, and a client would fail it against this.
		spec.OutputSchema = nil
		spec.Timeout, spec.Targets = s.Timeout, s.Targets
		spec.Destination = s.Destination + " " + strings.TrimPrefix(spec.Name, s.Prefix)
		b.add(&draft{spec: spec, backend: "servers", input: input, node: s.Node})
	}
}
