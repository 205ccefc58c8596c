package schema

import (
	"github.com/mcptools/mcp-tools/schema/internal/jsonvalue"
	"github.com/mcptools/mcp-tools/schema/internal/normal"
)

// Repair fixes two near misses: JSON sent inside a string, and null sent for an
// optional that is meant to be absent (here, and in walker.member).

func meansNull(v *jsonvalue.Value) bool {
	return v.Text == "null" && (v.Kind == jsonvalue.Null || v.Kind == jsonvalue.String)
}

// repairScalar parses a string that is invalid as it is, and valid as the JSON in it.
func (w *walker) repairScalar(f *normal.Form, v *jsonvalue.Value) outcome {
	asSent := w.fit(f, v, exact)
	if asSent.fault == nil || v.Kind != jsonvalue.String || !w.spend(len(v.Text)/2) {
		return asSent
	}
	inner, err := jsonvalue.ParseShared([]byte(v.Text), maxArgumentDepth, w.inTime)
	if err != nil || inner.Kind == jsonvalue.String || !f.Types().Has(normal.TypeOf(inner)) {
		return asSent
	}
	result := w.fit(f, inner, repairing)
	result.repairs++
	return result
}

// repairKeys fixes an object that breaks a rule on which keys it has. A default may
// be what is missing. Or a null may be one too many: where it is the default it says
// no more than absence, and a strict model has no other way to leave a key out.
func (w *walker) repairKeys(b *normal.Branch, v *jsonvalue.Value, broken faults) (*jsonvalue.Value, faults) {
	given := filterMembers(v, func(m jsonvalue.Member) bool {
		p := b.Property(m.Name)
		return p == nil || p.Required || m.Value.Kind != jsonvalue.Null || !p.Form.Default.Is(jsonvalue.Null)
	})
	if given != v && len(w.objectRules(b, given)) == 0 {
		return given, nil
	}
	if filled := w.withDefaults(b, v); filled != v {
		return filled, w.objectRules(b, filled)
	}
	return v, broken
}

// repairUnion takes the reading that needs the fewest repairs, and refuses to
// choose between two that need as many.
func (w *walker) repairUnion(f *normal.Form, candidates []normal.Alternative, v *jsonvalue.Value) outcome {
	if asSent := w.fit(f, v, exact); asSent.fault == nil {
		return asSent
	}
	var best outcome
	var failed []attempt
	ambiguous := false
	for _, a := range candidates {
		result := w.branch(f, a.Branch, w.withoutOfferedNulls(f, a.Branch, v), repairing)
		if result.fault == nil {
			result.fault = w.fit(f, result.value, exact).fault // It may now fit two options of a oneOf.
		}
		switch {
		case result.fault != nil:
			failed = append(failed, attempt{a.Branch, result.fault})
		case best.value == nil || result.repairs < best.repairs:
			best, ambiguous = result, false
		case result.repairs == best.repairs && w.spend(result.value.Size()/bytesPerStep):
			ambiguous = ambiguous || !jsonvalue.Equal(result.value, best.value)
		}
	}
	switch {
	case ambiguous:
		return outcome{fault: newFault(func() string {
			return "can be read in more than one way: send each value as its own JSON type, " +
				"to fit one of " + f.Expected()
		})}
	case len(failed) > 0 && len(failed) == len(candidates)-1 && best.value != nil && f != w.root:
		return w.keepInBranch(f, best)
	case best.value != nil:
		return best
	case len(failed) == 0: // The walk gave up.
		return outcome{fault: notChecked}
	case f == w.root:
		if result, ok := w.fitSeveral(candidates, v, repairing); ok && w.fits(f, result.value, exact) {
			return result
		}
	}
	return outcome{fault: unionFault(f, failed, v)}
}

// keepInBranch keeps a repaired object in the one branch that it was written for. Without
// its nulls it may fit an earlier branch too, and be given that one's defaults.
func (w *walker) keepInBranch(f *normal.Form, repaired outcome) outcome {
	if w.fit(f, repaired.value, exact).branch != repaired.branch {
		repaired.value = w.withFittingDefaults(f, repaired.branch, repaired.value)
	}
	return repaired
}

// withoutOfferedNulls drops the nulls that a strict model writes for the other
// branches of a root union, which it is shown as optionals of one object.
func (w *walker) withoutOfferedNulls(f *normal.Form, b *normal.Branch, v *jsonvalue.Value) *jsonvalue.Value {
	if f != w.root {
		return v
	}
	return filterMembers(v, func(m jsonvalue.Member) bool { return b.Property(m.Name) != nil || !w.isOfferedNull(m) })
}

func (w *walker) isOfferedNull(member jsonvalue.Member) bool {
	return member.Value.Kind == jsonvalue.Null && w.flat.Property(member.Name) != nil
}
