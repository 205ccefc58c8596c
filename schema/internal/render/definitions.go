package render

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strconv"

	"github.com/mcptools/mcp-tools/schema/internal/jsonvalue"
	"github.com/mcptools/mcp-tools/schema/internal/normal"
)

// A longer enum is written once, however often it is used: OpenAI counts each copy.
const maxCopiedEnum = 32

// definitions are the $defs of an export. Whatever is used twice goes there, which
// covers recursion and keeps the export as small as the declaration.
type definitions struct {
	uses    map[*normal.Branch]int
	names   map[variant]string
	taken   map[string]int
	ordered []variant
}

func (d *definitions) countUses(root *normal.Branch) {
	d.uses, d.names, d.taken = map[*normal.Branch]int{}, map[variant]string{}, map[string]int{}
	for queue := []*normal.Branch{root}; len(queue) > 0; queue = queue[1:] {
		b := queue[0]
		forms := slices.Concat(b.Prefix, otherForms(b))
		if b.Items != nil {
			forms = append(forms, b.Items)
		}
		for _, p := range b.Properties {
			forms = append(forms, p.Form)
		}
		for _, f := range forms {
			for _, a := range f.Alternatives {
				d.uses[a.Branch]++
				if d.uses[a.Branch] == 1 {
					queue = append(queue, a.Branch)
				}
			}
		}
	}
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9_]+`)

// reference returns a $ref to the variant, or nil if it is better written in place.
func (w *writer) reference(v variant) *jsonvalue.Value {
	container := v.kind == normal.Object || v.kind == normal.Array
	longEnum := v.Enum != nil && len(v.Enum.Values) > maxCopiedEnum
	shared := w.uses[v.Branch] > 1 && (container || longEnum)
	if !shared && (!container || w.depth < w.maxDepth) {
		return nil
	}
	if w.names[v] == "" {
		name := cmp.Or(unsafeInName.ReplaceAllString(path.Base(v.Pointer), ""), "root")
		w.taken[name]++
		if w.taken[name] > 1 {
			name += "-" + strconv.Itoa(w.taken[name])
		}
		w.names[v] = name
		w.ordered = append(w.ordered, v)
	}
	return jsonvalue.NewObject().Add("$ref", jsonvalue.NewString("#/$defs/"+w.names[v]))
}

func (w *writer) writeDefinitions(root *jsonvalue.Value) {
	if len(w.ordered) == 0 {
		return
	}
	written := jsonvalue.NewObject()
	for i := 0; i < len(w.ordered); i++ { // Writing one may add more.
		written.Add(w.names[w.ordered[i]], w.inline(w.ordered[i]))
	}
	root.Add("$defs", written)
}
