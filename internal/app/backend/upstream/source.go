package upstream

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/app/backend/command"
	"github.com/mcptools/mcp-tools/internal/app/backend/oauth"
	"github.com/mcptools/mcp-tools/internal/app/manifest"
	"github.com/mcptools/mcp-tools/internal/proc"
	"github.com/mcptools/mcp-tools/registry"
)

// Source is the manifest's `servers`.
var Source = backend.Source{SectionKey: "servers", ReadSection: readServers}

// refreshTimeout bounds a reload's wait for the tools of a server that it keeps, which may be busy or down.
const refreshTimeout = 2 * time.Second

type servers []serverEntry

type serverEntry struct {
	settings    Settings
	selection   backend.Selection
	confirm     manifest.Condition
	timeout     time.Duration
	targets     []string
	destination string
	// sandbox is nil if the server has none of its own.
	sandbox *manifest.Sandbox
	node    *manifest.Node
}

func readServers(p *manifest.Parser, section *manifest.Node) backend.Section {
	names := manifest.Names{}
	read := func(n *manifest.Node) serverEntry { return readServer(p, n, names) }
	return servers(manifest.Each(p, "`servers`", read)(section))
}

func readServer(p *manifest.Parser, entry *manifest.Node, names manifest.Names) serverEntry {
	s := serverEntry{node: entry}
	var program, args, dir, env, url, transport, headers, oauth2 *manifest.Node
	oneOf := p.OneOf("a server has one transport")
	isMapping := p.Object(entry, "a server", manifest.Keys{
		"name":          func(n *manifest.Node) { s.settings.Name = names.Declare(p, n, "the server") },
		"command":       oneOf("command", manifest.Keep(&program)),
		"args":          manifest.Keep(&args),
		"dir":           manifest.Keep(&dir),
		"env":           manifest.Keep(&env),
		"sandbox":       manifest.Into(&s.sandbox, p.Sandbox),
		"url":           oneOf("url", manifest.Keep(&url)),
		"headers":       manifest.Keep(&headers),
		"transport":     manifest.Keep(&transport),
		"oauth2":        manifest.Keep(&oauth2),
		"optional":      manifest.Into(&s.settings.Optional, p.Boolean),
		"start_timeout": manifest.Into(&s.settings.StartTimeout, p.Duration),
		"prefix":        manifest.Into(&s.selection.Prefix, p.Prefix),
		"include":       manifest.Into(&s.selection.Include, p.Selection),
		"exclude":       manifest.Into(&s.selection.Exclude, p.Globs),
		"confirm":       manifest.Into(&s.confirm, p.Confirm),
		"timeout":       manifest.Into(&s.timeout, p.Duration),
		"targets":       manifest.Into(&s.targets, p.Words),
	}, "name")
	var client string
	if oauth2 != nil {
		s.settings.OAuth, client = oauth.Read(p, oauth2, headers)
	}
	switch {
	case program != nil:
		onlyWith(p, "url", transport, headers, oauth2)
		s.readProgram(p, program, dir, env)
		if args != nil {
			s.readArgs(p, args)
		}
	case url != nil:
		onlyWith(p, "command", args, dir, env, entry.Get("sandbox"))
		s.readURL(p, url, transport, headers, client)
	case isMapping:
		p.IndependentErrorf(entry, "a server needs `command` or `url`")
	}
	return s
}

func onlyWith(p *manifest.Parser, key string, values ...*manifest.Node) {
	for _, n := range values {
		if n != nil {
			p.Errorf(n, "this applies only to a server that has `%s`; remove it", key)
		}
	}
}

func (s *serverEntry) readProgram(p *manifest.Parser, program, dir, env *manifest.Node) {
	for key, n := range map[string]*manifest.Node{"dir": dir, "env": env} {
		if n != nil && program.Get(key) != nil {
			p.Errorf(n, "`%s` is also set under `command`; keep one", key)
		}
	}
	c := p.Command(program)
	s.settings.Argv, s.settings.Dir, s.settings.Env = c.Argv, c.Dir, c.Env
	var identities map[string]string
	if dir != nil {
		s.settings.Dir = p.Path(dir)
	}
	if env != nil {
		s.settings.Env, identities = p.Settings(env, "`env`", manifest.InEnv)
	}
	s.destination = backend.Destination("server", json.RawMessage(command.Destination(c)), s.settings.Dir, identities)
}

// readArgs adds arguments in which variables expand. In a command line they never do.
func (s *serverEntry) readArgs(p *manifest.Parser, args *manifest.Node) {
	read := func(n *manifest.Node) manifest.Setting { return p.Setting(n, manifest.InEnv) }
	var identities []string
	for _, arg := range manifest.Each(p, "`args`", read)(args) {
		s.settings.Argv = append(s.settings.Argv, arg.Value)
		identities = append(identities, arg.Identity)
	}
	s.destination = backend.Destination(json.RawMessage(s.destination), identities)
}

// readURL takes as client the identity of the OAuth client, if there is one.
func (s *serverEntry) readURL(p *manifest.Parser, url, transport, headers *manifest.Node, client string) {
	var identities map[string]string
	if headers != nil {
		s.settings.Headers, identities = p.Settings(headers, "`headers`", manifest.InRequest)
	}
	address := p.WebURL(url, manifest.InURL)
	s.settings.URL = address.Value
	s.destination = backend.Destination("server", address.Identity, identities)
	if transport != nil {
		s.settings.SSE = p.Choice("http", "sse")(transport) == "sse"
	}
	if client != "" {
		s.destination = backend.Destination("server", address.Identity, identities, client)
	}
}

// Open starts all the servers at once.
func (all servers) Open(ctx context.Context, host *backend.Host) (imports []backend.Import) {
	connected, errs := make([]*Server, len(all)), make([]error, len(all))
	all = slices.Clone(all) // A relisting opens the section again, and must find it as it was read.
	var wg sync.WaitGroup
	for i := range all {
		s := &all[i]
		if !s.node.Faulty() && s.destination != "" && s.confine(host) {
			wg.Go(func() { connected[i], errs[i] = connectShared(ctx, host, s.settings) })
		}
	}
	wg.Wait()
	for i, s := range all {
		tools := backend.Import{
			Label:    s.label(),
			Node:     s.node,
			Prefix:   s.selection.Prefix,
			Confirm:  s.confirm,
			Unlisted: true,
		}
		if errs[i] != nil {
			host.Errorf(s.node, "%s: %v%s", tools.Label, errs[i], s.settings.Sandbox.Note())
		}
		if connected[i] != nil {
			if err := connected[i].Unavailable(); err != nil {
				host.Warnf(s.node, "%s is optional, and its tools are left out until it starts: %v%s",
					tools.Label, err, s.settings.Sandbox.Note())
			} else {
				tools.Specs, tools.Unlisted = s.specs(host, connected[i]), false
			}
		}
		imports = append(imports, tools)
	}
	return imports
}

func (s *serverEntry) label() string { return fmt.Sprintf("the server %q", s.settings.Name) }

// confine puts a server on stdio in its sandbox, if it has one, and reports whether the server may start.
func (s *serverEntry) confine(host *backend.Host) (mayStart bool) {
	if len(s.settings.Argv) == 0 {
		return true
	}
	program := proc.Program{Argv: s.settings.Argv, Dir: s.settings.Dir, Env: proc.MinimalEnv(s.settings.Env)}
	child := backend.Child{Label: s.label(), Node: s.node, Program: program}
	s.settings.Sandbox, mayStart = host.Confine(child, s.sandbox)
	s.destination = backend.Confined(s.destination, s.settings.Sandbox)
	return mayStart
}

func connectShared(ctx context.Context, host *backend.Host, s Settings) (*Server, error) {
	s.Logger, s.ToolsChanged = host.Logger, host.ToolsChanged
	texts := []any{s.Name, s.URL, s.Headers, s.OAuth, s.Argv, s.Dir, s.Env, s.Sandbox.Key()}
	key := fmt.Sprintf("server %q %v", texts, []any{s.SSE, s.Optional, s.StartTimeout})
	opened, reused, err := host.Connect(key, func() (io.Closer, error) { return Connect(ctx, s) })
	if err != nil {
		return nil, err
	}
	server := opened.(*Server)
	if reused && !host.Relisting {
		ctx, cancel := context.WithTimeout(ctx, refreshTimeout)
		defer cancel()
		_ = server.refresh(ctx) // It logs a failure, and keeps the last list.
	}
	return server, nil
}

func (s serverEntry) specs(host *backend.Host, server *Server) []registry.Spec {
	specs, warnings := server.Tools(s.selection)
	for _, warning := range warnings {
		host.Warnf(s.node, "%s", warning)
	}
	// A misspelt exclusion would offer the very tool that it was to hide.
	complain := host.IndependentErrorf
	if host.Relisting {
		complain = host.Warnf
	}
	for _, complaint := range s.selection.Unmatched("exclude", s.selection.Exclude, "server", server.items()) {
		complain(s.node.At("exclude"), "%s", complaint)
	}
	for i := range specs {
		specs[i].Timeout, specs[i].Targets = s.timeout, s.targets
		specs[i].Destination = s.destination + " " + strings.TrimPrefix(specs[i].Name, s.selection.Prefix)
	}
	return specs
}
