package schema

import (
	"github.com/mcptools/mcp-tools/schema/internal/jsonvalue"
	"github.com/mcptools/mcp-tools/schema/internal/normal"
)

// conditions checks what concerns a value as a whole, after its parts are repaired.
func (w *walker) conditions(b *normal.Branch, v *jsonvalue.Value) (found faults) {
	if b.Enum != nil && v.IsContainer() && w.spend(v.Size()/bytesPerStep) && !b.Enum.Has(v) {
		found.add(newFault(func() string { return "expected " + normal.OneOf(b.Enum.Values) }))
	}
	for i := range b.Conditions {
		found.add(w.condition(&b.Conditions[i], v))
	}
	return found
}

func (w *walker) condition(c *normal.Condition, v *jsonvalue.Value) *fault {
	if c.If == nil {
		fitting := 0
		for _, option := range c.Options {
			if w.fits(option, v, literal) {
				fitting++
			}
		}
		if c.Count.Holds(fitting) {
			return nil
		}
		return ruleFault(c.Text)
	}
	required := c.Else
	if w.fits(c.If, v, literal) {
		required = c.Then
	}
	if broken := w.fit(required, v, literal).fault; broken != nil {
		return faults{broken, ruleFault(c.Text)}.join()
	}
	return nil
}

// unevaluated refuses the members that an object with unevaluatedProperties: false has
// only by conditions which do not apply to it.
func (w *walker) unevaluated(b *normal.Branch, v *jsonvalue.Value) (found faults) {
	for _, m := range v.Members {
		if p := b.Property(m.Name); p != nil && !w.declares(b, v, p.Name) {
			found.add(ruleFault("Is not allowed with the other values given: leave it out.").at(m.Name))
		}
	}
	return found
}

// declares reports whether the branch, or a condition of it that v meets, declares the key.
func (w *walker) declares(b *normal.Branch, v *jsonvalue.Value, key string) bool {
	if p := b.Property(key); p != nil && !p.FromRule || p == nil && !b.NoUnevaluated && len(w.otherForms(b, key)) > 0 {
		return true
	}
	for _, c := range b.Conditions {
		applying := c.Options
		if c.If != nil && w.fits(c.If, v, literal) {
			applying = []*normal.Form{c.If, c.Then}
		} else if c.If != nil {
			applying = []*normal.Form{c.Else}
		}
		for _, f := range applying {
			if met := w.fit(f, v, literal); met.fault == nil && met.branch != nil && w.declares(met.branch, v, key) {
				return true
			}
		}
	}
	return false
}
