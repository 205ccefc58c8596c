package schema

import (
	"slices"

	"github.com/mcptools/mcp-tools/schema/internal/jsonvalue"
	"github.com/mcptools/mcp-tools/schema/internal/normal"
)

// stepsPerDefault bounds what one default may grow to when the defaults inside it
// are filled in, beyond its own size.
const stepsPerDefault = 20_000

// dropUnusableDefaults forgets each default that fails its own schema, as many in
// real servers do, or that would need further defaults without end.
func dropUnusableDefaults(forms []*normal.Form) {
	for _, f := range forms {
		if f.Default != nil {
			w := walker{steps: baseSteps}
			if !w.fits(f, f.Default, exact) || w.stopReason != "" {
				f.Default = nil
			}
		}
	}
	for _, f := range slices.Backward(forms) {
		if f.Default != nil && f.Default.IsContainer() {
			w := walker{steps: stepsPerDefault + stepsPerByte*f.Default.Size()}
			w.complete(f, f.Default, 0)
			if w.stopReason != "" {
				f.Default = nil
			}
		}
	}
}

// placement is a value in its place, where it gets its defaults.
type placement struct {
	form  *normal.Form
	value *jsonvalue.Value
	depth int
}

// completion is a value with its defaults.
type completion struct {
	value *jsonvalue.Value
	// growth is how much larger they made it, or -1 until that is needed.
	growth int
}

// complete gives a value that fits f its defaults, at every depth, and sorts its
// keys. A default that would make the value invalid is left out.
func (w *walker) complete(f *normal.Form, v *jsonvalue.Value, depth int) *jsonvalue.Value {
	if f == nil || !v.IsContainer() {
		return v
	}
	place := placement{f, v, depth}
	known, ok := w.completed[place]
	if !ok {
		result := w.completeUncached(f, v, depth)
		w.completed.Put(place, completion{value: result, growth: -1})
		return result
	}
	if known.growth < 0 {
		known.growth = known.value.Size() - v.Size()
		w.completed.Put(place, known)
	}
	// Each use pays for the defaults again, because the steps also bound the size of the result.
	if !w.spend(1 + known.growth) {
		return v
	}
	return known.value
}

func (w *walker) completeUncached(f *normal.Form, v *jsonvalue.Value, depth int) *jsonvalue.Value {
	if depth >= maxArgumentDepth && w.stopReason == "" {
		w.stopReason = "are nested more than 64 levels deep once repaired and given their defaults"
	}
	candidates := candidatesFor(f, v, exact)
	if !w.spend(1+len(f.Alternatives)+len(v.Members)) || len(candidates) == 0 {
		return v
	}
	if b := candidates[0].Branch; len(candidates) == 1 && !defaultsCanBreak(b) {
		return sorted(b, w.completeMembers(b, w.withDefaults(b, v), depth))
	}
	// A default can bring in another branch, or allow a further default.
	for {
		current := w.fit(f, v, exact)
		if current.fault != nil {
			return v
		}
		next := w.withFittingDefaults(f, current.branch, v)
		if deeper := w.completeMembers(current.branch, next, depth); deeper != next && w.fits(f, deeper, exact) {
			next = deeper
		}
		if next == v {
			return sorted(current.branch, v)
		}
		v = next
	}
}

// defaultsCanBreak reports whether adding a valid property, here or below, can make a value invalid.
func defaultsCanBreak(b *normal.Branch) bool {
	return checksTwice(normal.Alternative{Branch: b}) || b.Enum != nil || b.Unique ||
		b.KeyCount.Bounded() || len(b.Dependencies) > 0 || len(b.Names) > 0
}

func (w *walker) completeMembers(b *normal.Branch, v *jsonvalue.Value, depth int) *jsonvalue.Value {
	out := rewrite{from: v}
	for i, m := range v.Members {
		if m.Value.IsContainer() {
			m.Value = w.complete(w.formAt(b, v, i), m.Value, depth+1)
		}
		out.put(i, m.Value)
	}
	return out.result()
}

func (w *walker) formAt(b *normal.Branch, v *jsonvalue.Value, i int) *normal.Form {
	if v.Kind == jsonvalue.Array {
		return b.Element(i)
	}
	if p := b.Property(v.Members[i].Name); p != nil {
		return p.Form
	}
	if forms := w.otherForms(b, v.Members[i].Name); len(forms) > 0 {
		return forms[0]
	}
	return nil
}

func (w *walker) missingDefaults(b *normal.Branch, v *jsonvalue.Value) (missing []jsonvalue.Member) {
	if v.Kind != jsonvalue.Object {
		return nil
	}
	given := keys{object: v}
	for _, p := range b.Properties {
		if d := p.Form.Default; d != nil && !given.has(p.Name) && w.spend(faultSteps+len(p.Name)+d.Size()) {
			missing = append(missing, jsonvalue.Member{Name: p.Name, Value: d})
		}
	}
	return missing
}

func (w *walker) withDefaults(b *normal.Branch, v *jsonvalue.Value) *jsonvalue.Value {
	missing := w.missingDefaults(b, v)
	if len(missing) == 0 {
		return v
	}
	return &jsonvalue.Value{Kind: jsonvalue.Object, Members: slices.Concat(v.Members, missing)}
}

// withFittingDefaults adds all the defaults or, if that breaks a rule, each one that does not.
func (w *walker) withFittingDefaults(f *normal.Form, b *normal.Branch, v *jsonvalue.Value) *jsonvalue.Value {
	if all := w.withDefaults(b, v); all == v || w.fits(f, all, exact) {
		return all
	}
	for _, m := range w.missingDefaults(b, v) {
		if next := v.Clone().Add(m.Name, m.Value); w.fits(f, next, exact) {
			v = next
		}
	}
	return v
}

func sorted(b *normal.Branch, v *jsonvalue.Value) *jsonvalue.Value {
	if v.Kind != jsonvalue.Object || slices.IsSortedFunc(v.Members, jsonvalue.ByName) {
		return v
	}
	if b.Open() && slices.ContainsFunc(v.Members, func(m jsonvalue.Member) bool { return b.Property(m.Name) == nil }) {
		return v
	}
	v = v.Clone()
	slices.SortFunc(v.Members, jsonvalue.ByName)
	return v
}
