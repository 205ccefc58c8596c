package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcptools/mcp-tools/internal/suggest"
	"github.com/mcptools/mcp-tools/schema"
)

// A Tool is one to which a condition applies.
type Tool struct {
	Name     string
	Shape    schema.Shape
	ReadOnly bool
}

// Check returns one message for each field that the condition reads and the
// tools do not declare, and for each comparison that could never be equal.
//
// A field that only some of the tools declare is a mistake too, since the
// condition would fail on every call to the others, unless the condition tells
// them apart: by has(), by the tool's name or by read_only.
func (x *expression) Check(tools []Tool) (mistakes []string) {
	var settled []path
	for _, field := range x.uses.fields {
		if slices.ContainsFunc(settled, field.within) {
			continue
		}
		lacking, why := x.lacking(field, tools)
		switch {
		case len(lacking) == 0:
			continue
		case len(lacking) == len(tools):
			mistakes = append(mistakes, fmt.Sprintf("%s is not an argument of %s; %s", field, lacking[0].Name, why))
		case x.guards(field, lacking):
			continue
		default:
			mistakes = append(mistakes, fmt.Sprintf(
				"%s is not an argument of %s; leave that tool out of the rule's `tools`, or begin with has(%s) &&",
				field, lacking[0].Name, field))
		}
		settled = append(settled, field)
	}
	for _, e := range x.uses.equated {
		if why := e.neverHolds(tools); why != "" {
			mistakes = append(mistakes, why)
		}
	}
	return mistakes
}

// ToolNames returns the literals with which the condition compares `tool`.
func (x *expression) ToolNames() []string { return x.uses.toolNames }

// neverHolds says why no tool's field can equal the literal, or is "" if one can.
func (e equation) neverHolds(tools []Tool) (why string) {
	for _, tool := range tools {
		shape := tool.shapeAt(e.field)
		if shape == nil {
			return ""
		}
		kinds, listed := shape.Types(), shape.Strings()
		switch {
		case kinds == nil, e.kind == "number" && slices.Contains(kinds, "integer"):
			return ""
		case !slices.Contains(kinds, e.kind):
			why = fmt.Sprintf("%s is of type %s, and never equals a %s; add or remove the quotes",
				e.field, strings.Join(kinds, " or "), e.kind)
		case e.kind == "string" && listed != nil && !slices.Contains(listed, e.text):
			why = fmt.Sprintf("%s never equals %q; use one of %.200s", e.field, e.text, strings.Join(listed, ", "))
		default:
			return ""
		}
	}
	return why
}

// shapeAt returns nil for a field of which the schema says nothing.
func (t Tool) shapeAt(field path) *schema.Shape {
	shape := &t.Shape
	for _, step := range field.steps() {
		shape = follow(shape, step)
	}
	return shape
}

func follow(shape *schema.Shape, step string) *schema.Shape {
	if step == element {
		return itemsOf(shape)
	}
	return propertyOf(shape, step)
}

func (p path) within(parent path) bool {
	return p == parent || strings.HasPrefix(string(p), string(parent)+separator)
}

// guards reports whether the expression avoids reading field for the tools that lack it.
func (x *expression) guards(field path, lacking []Tool) bool {
	for tested := range x.uses.tested {
		if field.within(tested) {
			return true
		}
	}
	dependsOnTheCall := func(tool Tool) bool { return x.fixedValue(tool) == nil }
	return x.uses.tool || !slices.ContainsFunc(lacking, dependsOnTheCall)
}

// lacking returns the tools without the field, and gives advice for the first.
// A tool with a similar name goes first.
func (x *expression) lacking(field path, tools []Tool) (without []Tool, advice string) {
	suggested := false
	for _, tool := range tools {
		shape, name, missing := x.missing(field, tool.Shape)
		if !missing {
			continue
		}
		without = append(without, tool)
		if suggested {
			continue
		}
		if near := suggest.Nearest(name, shape.Names()); near != "" {
			last := len(without) - 1
			without[0], without[last] = without[last], without[0]
			advice, suggested = fmt.Sprintf("did you mean %q?", near), true
		} else if advice == "" {
			advice = offer(shape, name)
		}
	}
	return without, advice
}

func offer(shape schema.Shape, name string) string {
	switch {
	case len(shape.Names()) == 0:
		return "nothing is declared there"
	case shape.Open():
		return fmt.Sprintf("use one of %s, or write [%q] for a key that is not declared",
			strings.Join(shape.Names(), ", "), name)
	}
	return "use one of " + strings.Join(shape.Names(), ", ")
}

// missing follows field through shape, and returns the shape that lacks a step.
func (x *expression) missing(field path, shape schema.Shape) (_ schema.Shape, step string, missing bool) {
	var walked path
	for _, step := range field.steps() {
		walked = walked.then(step)
		next := follow(&shape, step)
		if next == nil {
			return shape, step, step != element && !x.mayBeUndeclared(walked, shape)
		}
		shape = *next
	}
	return shape, "", false
}

// mayBeUndeclared reports whether the condition may read field, which its
// parent does not declare.
func (x *expression) mayBeUndeclared(field path, parent schema.Shape) bool {
	dotted := x.uses.dotted[field]
	if kinds := parent.Types(); kinds != nil && !slices.Contains(kinds, "object") {
		return !dotted && x.uses.tested[field] // "x" in args.list
	}
	return parent.Open() && (!dotted || len(parent.Names()) == 0)
}
