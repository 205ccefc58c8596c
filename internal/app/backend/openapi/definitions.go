package openapi

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/app/backend/openapi/document"
)

// maxSteps bounds the work on one document's schemas. GitHub's takes a hundredth of it.
const maxSteps = 20_000_000

// A converter holds what the conversions of one document share.
type converter struct {
	doc                    *document.Document
	ignoresBesideReference bool
	// definitions are by the node that references point to.
	definitions map[*document.Node]*definition
	takenNames  map[string]bool
	steps       int
}

// A definition is a schema that others refer to. It stays a reference, so it may be recursive.
type definition struct {
	name   string
	source *document.Node
	// The rest is set when a tool first needs it.
	converted *document.Node
	uses      []*definition
	err       error
}

func newConverter(doc *document.Document) *converter {
	return &converter{
		doc:                    doc,
		ignoresBesideReference: isSwagger(doc) || strings.HasPrefix(doc.Root.Get("openapi").Text(), "3.0"),
		definitions:            map[*document.Node]*definition{},
		takenNames:             map[string]bool{},
	}
}

func (c *conversion) fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

// step reports whether the conversion is to go on.
func (c *conversion) step() bool {
	c.steps++
	if c.steps > maxSteps {
		c.fail(&document.Refusal{Message: "its schemas combine in too many ways; choose operations with `include`"})
	}
	return c.err == nil
}

// target is nil after an error.
func (c *conversion) target(reference *document.Node) *document.Node {
	target, err := c.doc.Target(reference)
	if err != nil {
		c.fail(err)
	}
	return target
}

// reference makes out refer to the target of n. One that must lose properties is written out instead.
func (c *conversion) reference(out, n *document.Node, hidden []string) {
	target := c.target(n)
	if target == nil {
		return
	}
	if len(hidden) > 0 && !slices.Contains(c.inlining, target) && len(c.inlining) < maxParts {
		c.inlining = append(c.inlining, target)
		inlined := c.schema(target, hidden)
		c.inlining = c.inlining[:len(c.inlining)-1]
		out.Set("allOf", document.NewArray(append(out.Get("allOf").Items(), inlined)...))
		return
	}
	if c.definitions[target] == nil {
		c.definitions[target] = &definition{name: c.newName(n.Get("$ref").Text()), source: target}
	}
	c.uses = append(c.uses, c.definitions[target])
	out.Set("$ref", document.NewString("#/$defs/"+c.definitions[target].name))
}

func (c *converter) newName(reference string) string {
	name := backend.LegalName(path.Base(reference))
	if c.takenNames[name] {
		name = fmt.Sprintf("%s.%d", name, len(c.takenNames)) // No legal name has a dot.
	}
	c.takenNames[name] = true
	return name
}

// complete gives a schema the definitions that the conversion's results lead to.
func (c *conversion) complete(root *document.Node) error {
	definitions := document.NewObject()
	queue := slices.Clone(c.uses)
	for i := 0; i < len(queue) && c.step(); i++ {
		d := queue[i]
		if definitions.Get(d.name) != nil {
			continue
		}
		if d.converted == nil {
			own := &conversion{converter: c.converter}
			d.converted = own.schema(d.source, nil)
			d.uses, d.err = own.uses, own.err
		}
		c.fail(d.err)
		definitions.Set(d.name, d.converted)
		queue = append(queue, d.uses...)
	}
	if definitions.Len() > 0 {
		root.Set("$defs", definitions)
	}
	return c.err
}
