package backend

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"slices"
	"time"

	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/internal/app/manifest"
	"github.com/mcptools/mcp-tools/internal/plainjson"
	"github.com/mcptools/mcp-tools/internal/proc/confine"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
)

// A Source is one kind of backend: the manifest's keys that it owns, and how to
// read them. It has a key in a tool, a key at the top level, or both.
type Source struct {
	ToolKey  string
	ReadTool func(*manifest.Parser, *manifest.Node) Declaration
	Role     Role

	SectionKey  string
	ReadSection func(*manifest.Parser, *manifest.Node) Section
}

// A Role says where a [Source.ToolKey] may stand. A preview runs before anybody has approved the call, so only a
// backend that can be used without changing anything should offer it.
type Role int

// The roles.
const (
	RunsTools Role = iota
	RunsPreviews
	RunsToolsAndPreviews
)

// A Declaration is what stands under a tool's [Source.ToolKey]. Like a
// [Section] it may be incomplete, and is used again for each relisting.
type Declaration interface {
	// Runner reports the mistakes in the declaration to host, and starts nothing. The tool has an Input.
	Runner(host *Host, tool manifest.Tool) Runner
}

// A Section is what stands under [Source.SectionKey].
type Section interface {
	// Open makes the section's connections, and returns the tools that it brings.
	Open(ctx context.Context, host *Host) []Import
}

// An Import is the tools that one entry of a section brings.
type Import struct {
	// Label names the entry in messages, as in: the server "files".
	Label string
	Node  *manifest.Node
	// Prefix begins the name of each of the tools.
	Prefix string
	Specs  []registry.Spec
	// Inputs has the input schemas that are compiled already, by the tool's name.
	Inputs map[string]*schema.Schema
	// ClashAdvice says what to do about a name that is taken.
	ClashAdvice string
	// Confirm says which calls of the tools need approval.
	Confirm manifest.Condition
	// Unlisted says that the tools are unknown: after a mistake that was reported, or until an optional server starts.
	Unlisted bool
}

// ProbeTimeout bounds [Host.Probes].
const ProbeTimeout = 5 * time.Second

// A Host is the catalog that is being built, as a backend sees it.
type Host struct {
	*manifest.Manifest
	Logger *slog.Logger
	// Probes look for what would fail a call, for `check`. They return warnings, and change nothing.
	Probes []func(context.Context) []string
	// Previews are those that a backend has noted, to probe them along with its tools.
	Previews []manifest.Tool
	// CheckedSandboxes lacks those with a mistake. Children are the programs that [Host.Confine] was told of.
	CheckedSandboxes map[*manifest.Sandbox]*confine.Sandbox
	Children         []Child
	// Site is nil if the manifest has no sandbox.
	Site *confine.Site

	// Connect returns the connection that this catalog or an earlier one has under
	// key, which must spell all its settings, or else opens it. The catalog closes it.
	Connect func(key string, open func() (io.Closer, error)) (_ io.Closer, reused bool, _ error)
	// ToolsChanged, unless nil, is to be called when a section would bring other tools.
	ToolsChanged func()
	// Relisting says that such a call is why this catalog is built.
	Relisting bool
}

// MaxOutput is how many bytes of output to keep. It is well above where any result is
// cut, since the executor redacts first and would not know a secret that was cut in half.
func (h *Host) MaxOutput() int {
	most := max(DefaultMaxOutput, 2*h.LargestResultBytes)
	if slices.Contains(h.HelperTools, executor.ReadResult) {
		return max(most, executor.MaxKeptBytes)
	}
	return most
}

// Report places the warnings of r and the mistakes in err, from [Diagnostics.Runner], within a backend's block.
func (h *Host) Report(block *manifest.Node, tool manifest.Tool, r Runner, err error) {
	prefix := ""
	if tool.IsPreview {
		prefix = "in " + tool.Label() + ", "
	}
	for _, warning := range r.Warnings {
		if !warning.unused || !tool.IsPreview {
			h.Warnf(block.At(warning.Path...), "%s%s", prefix, warning.Message)
		}
	}
	mistakes, _ := errors.AsType[SettingErrors](err)
	for _, mistake := range mistakes {
		report := h.Errorf
		switch {
		case h.Relisting: // A server has changed the tool of a preview.
			report = h.Warnf
		case mistake.Independent:
			report = h.IndependentErrorf
		}
		report(block.At(mistake.Path...), "%s%s", prefix, mistake.Message)
	}
}

// Destination spells where calls land, with mappings in the order of their keys. Give it each
// [manifest.Setting] by its Identity. Stored approvals hold a digest of it, so its form must never change.
func Destination(parts ...any) string {
	text, _ := plainjson.Marshal(parts) // Strings, and lists and maps of them, always marshal.
	return string(text)
}
