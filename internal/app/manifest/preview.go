package manifest

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// Showing is what a tool or a rule adds to the requests that reviewers see.
type Showing struct {
	// Summary is a line of text with placeholders.
	Summary string
	Preview *Preview
}

// A Preview is made by another Tool, or by a Backend.
type Preview struct {
	Tool string
	With map[string]json.RawMessage
	// Backend is what one of the readers of [Syntax.Previews] returned.
	Backend any
	// Recheck is nil if the backend decides.
	Recheck *bool
	// Sandbox is nil if the preview has none of its own.
	Sandbox *Sandbox
	Node    *Node
}

func (p *Parser) preview(n *Node) *Preview {
	v := &Preview{Node: n}
	kind := p.OneOf("a preview is of one kind")
	kindKey := "tool"
	known := Keys{
		"sandbox": Into(&v.Sandbox, p.Sandbox),
		"tool":    kind("tool", Into(&v.Tool, p.Word)),
		"with":    Into(&v.With, p.previewArguments),
		"recheck": func(n *Node) { v.Recheck = new(p.boolean(n)) },
	}
	for key, read := range p.syntax.Previews {
		known[key] = kind(key, func(n *Node) { kindKey, v.Backend = key, read(p, n) })
	}
	mistakes := len(p.mistakes)
	p.Object(n, "a preview", known)
	switch {
	case len(p.mistakes) > mistakes:
		return nil
	case v.Tool == "" && v.Backend == nil:
		p.Errorf(n, "a preview needs one of `%s` and `tool`",
			strings.Join(slices.Sorted(maps.Keys(p.syntax.Previews)), "`, `"))
		return nil
	case v.Tool == "" && v.With != nil:
		p.Errorf(n.At("with"), "`with` gives arguments to the preview's `tool`, and there is none; remove it")
	}
	p.onlyCommandsConfined(v.Sandbox, kindKey)
	return v
}

func (p *Parser) previewArguments(n *Node) map[string]json.RawMessage {
	arguments := map[string]json.RawMessage{}
	for key, value := range p.Entries(n, "`with`") {
		arguments[key.text] = p.LiteralJSON(value)
	}
	return arguments
}
