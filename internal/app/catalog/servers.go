package catalog

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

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
			wg.Go(func() { servers[i], errs[i] = b.connectServer(ctx, s) })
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
		b.addUpstreamTools(s, servers[i])
	}
}

// refreshTimeout bounds a reload's wait for the tools of a server that it keeps, which may be busy or down.
const refreshTimeout = 2 * time.Second

func (b *builder) connectServer(ctx context.Context, s manifest.Server) (*upstream.Server, error) {
	settings := upstream.Settings{
		Name: s.Name, URL: s.URL, Headers: s.Headers, Logger: b.logger, ToolsChanged: b.opts.ToolsChanged,
	}
	if c := s.Command; c != nil {
		settings.Argv, settings.Dir, settings.Env = c.Argv, c.Dir, c.Env
	}
	key := fmt.Sprintf("server %q", []any{s.Name, s.URL, s.Headers, settings.Argv, settings.Dir, settings.Env})
	opened, reused, err := b.connect(key, func() (io.Closer, error) { return upstream.Connect(ctx, settings) })
	if err != nil {
		return nil, err
	}
	server := opened.(*upstream.Server)
	if reused && b.relisted == nil {
		ctx, cancel := context.WithTimeout(ctx, refreshTimeout)
		defer cancel()
		if err := server.Refresh(ctx); err != nil {
			b.logger.Warn("the upstream server keeps its last list of tools", "server", s.Name, "error", err)
		}
	}
	return server, nil
}

// addUpstreamTools leaves out a tool that cannot be used, and keeps the others.
func (b *builder) addUpstreamTools(s manifest.Server, server *upstream.Server) {
	specs, warnings := server.Tools(upstream.Selection{Prefix: s.Prefix, Include: s.Include})
	for _, warning := range warnings {
		b.Manifest.Warnf(s.Node, "%s", warning)
	}
	for _, spec := range specs {
		if first := b.owner(spec.Name, s.Node); first != nil {
			b.mismatchf(s.Node, "the server %q has a tool %q, and so has line %d; give the server a `prefix`, or narrow its `include`",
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
		d := &draft{spec: spec, backend: "servers", input: input, node: s.Node}
		d.changed = b.changedSinceOpen(d)
		b.add(d)
	}
}
