package catalog

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/app/manifest"
	"github.com/mcptools/mcp-tools/internal/glob"
)

const wildcards = `*?[\`

// A complaint records a mistake or a warning.
type complaint func(n *manifest.Node, format string, args ...any)

// toolsOf returns the tools to which a rule applies.
func (b *builder) toolsOf(r manifest.Rule) []*draft {
	tools := b.drafts
	if len(r.Tools) > 0 {
		tools = b.match(r.Tools, r.Node.At("tools"), b.mismatchf)
	}
	if len(r.Except) == 0 {
		return tools
	}
	b.match(r.Except, r.Node.At("except"), b.mismatchf)
	left := slices.DeleteFunc(slices.Clone(tools), func(d *draft) bool { return glob.Any(r.Except, d.spec.Name) })
	if len(left) == 0 && len(tools) > 0 && !b.mayBeUnlisted("*") {
		b.mismatchf(r.Node.At("except"), "`except` leaves this rule no tool; narrow it, or remove the rule")
	}
	return left
}

// match returns the tools that the patterns at n name, and complains of each
// pattern that names none.
func (b *builder) match(patterns []string, n *manifest.Node, complain complaint) []*draft {
	var tools []*draft
	seen := map[*draft]bool{}
	for i, pattern := range patterns {
		matches := b.matching(pattern)
		switch {
		case len(matches) > 0:
		case b.mayBeUnlisted(pattern):
			b.Manifest.Warnf(n.At(strconv.Itoa(i)),
				"%q matches no tool yet; check its spelling, as its server has not started", pattern)
		default:
			complain(n.At(strconv.Itoa(i)), "%q matches no tool%s", pattern, b.advice(pattern))
		}
		for _, d := range matches {
			if !seen[d] {
				seen[d] = true
				tools = append(tools, d)
			}
		}
	}
	return tools
}

func (b *builder) matching(pattern string) (tools []*draft) {
	if !strings.ContainsAny(pattern, wildcards) {
		if d := b.byName[pattern]; d != nil {
			return []*draft{d}
		}
		return nil
	}
	for _, d := range b.drafts {
		if ok, _ := path.Match(pattern, d.spec.Name); ok {
			tools = append(tools, d)
		}
	}
	return tools
}

// mayBeUnlisted reports whether pattern could name a tool of a server that did not answer.
func (b *builder) mayBeUnlisted(pattern string) bool {
	literal := pattern
	wildcard := strings.IndexAny(pattern, wildcards)
	if wildcard >= 0 {
		literal = pattern[:wildcard]
	}
	return slices.ContainsFunc(b.imports, func(from backend.Import) bool {
		mayMatch := strings.HasPrefix(literal, from.Prefix) || wildcard >= 0 && strings.HasPrefix(from.Prefix, literal)
		return from.Unlisted && mayMatch
	})
}

// complaintAbout says how to report that a rule's expression does not fit its tools. That is only a
// warning if the expression may have been written for those of an optional server that has not started.
func (b *builder) complaintAbout(r manifest.Rule) complaint {
	patterns := r.Tools
	if len(patterns) == 0 && r.Node != nil { // Without a Node, it is the `confirm` of one tool or one server.
		patterns = []string{"*"}
	}
	for _, pattern := range patterns {
		if b.byName[pattern] == nil && b.mayBeUnlisted(pattern) && b.Manifest.Err() == nil {
			return b.Manifest.Warnf
		}
	}
	return b.mismatchf
}

// mostAdvised bounds the searches for a similar name, each of which reads every tool's.
const mostAdvised = 50

func (b *builder) advice(pattern string) string {
	if b.isHelper(pattern) {
		return "; a helper tool is under no rule, and every agent has it, so remove the name"
	}
	b.advised++
	if b.advised > mostAdvised {
		return ""
	}
	for _, s := range b.imports {
		if len(b.matching(s.Prefix+pattern)) > 0 {
			return "; did you mean " + strconv.Quote(s.Prefix+pattern) + "?"
		}
	}
	// For send_*, the candidates are the beginnings of names.
	stem, open := strings.CutSuffix(pattern, "*")
	var names []string
	for _, d := range b.drafts {
		name := d.spec.Name
		if open && !strings.ContainsAny(stem, wildcards) {
			if cut := strings.LastIndexAny(name[:min(len(name), len(stem)+2)], "_-"); cut > 0 {
				name = name[:cut+1] + "*"
			}
		}
		names = append(names, name)
	}
	return "; " + manifest.Advice(pattern, slices.Compact(names))
}
