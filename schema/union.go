package schema

import (
	"cmp"
	"slices"

	"github.com/mcptools/mcp-tools/schema/internal/jsonvalue"
	"github.com/mcptools/mcp-tools/schema/internal/normal"
)

// attempt is an alternative that a value does not fit.
type attempt struct {
	*normal.Branch
	fault *fault
}

// union checks a value against several alternatives that admit its type.
func (w *walker) union(f *normal.Form, candidates []normal.Alternative, v *jsonvalue.Value, m mode) outcome {
	candidates = w.filterByTag(candidates, v)
	if m == repairing {
		return w.repairUnion(f, candidates, v)
	}
	var fitting []normal.Alternative
	var failed []attempt
	for _, a := range candidates {
		if a.Enum != nil && !v.IsContainer() && !w.scalar(a.Branch, v) {
			continue // A long union of constants makes no fault for each of them.
		}
		result := w.branch(f, a.Branch, v, m)
		switch {
		case result.fault != nil:
			failed = append(failed, attempt{a.Branch, result.fault})
		case a.Exclusive():
			fitting = append(fitting, a)
		default:
			return result
		}
	}
	w.spend(faultSteps * (len(failed) + len(fitting)))
	if len(fitting) > 0 {
		if left := normal.ApplyOneOf(fitting); len(left) > 0 {
			return outcome{value: v, branch: left[0].Branch}
		}
		message := func() string { return "fits more than one, and must fit exactly one of: " + f.Expected() }
		return outcome{fault: newFault(message)}
	}
	if len(failed) == 0 {
		return outcome{fault: mismatch(f, v)}
	}
	if f == w.root {
		if result, ok := w.fitSeveral(candidates, v, m); ok {
			return result
		}
	}
	return outcome{fault: unionFault(f, failed, v)}
}

// filterByTag drops the candidates whose tag no repair could make v fit, so that a long
// tagged union costs little more than its one branch. If no tag matches, they
// all stay, for the error to name them.
func (w *walker) filterByTag(candidates []normal.Alternative, v *jsonvalue.Value) []normal.Alternative {
	if v.Kind != jsonvalue.Object {
		return candidates
	}
	var kept []normal.Alternative
	var name string
	var sent *jsonvalue.Value
	matched := false
	for _, a := range candidates {
		if a.Tag != nil && (sent == nil || a.Tag.Name != name) && w.spend(len(v.Members)/bytesPerStep) {
			name, sent = a.Tag.Name, v.Get(a.Tag.Name)
		}
		if a.Tag == nil || sent == nil || sent.IsContainer() || !w.spend(len(sent.Text)/bytesPerStep) {
			kept = append(kept, a)
			continue
		}
		tag := a.Tag.Form.Alternatives[0]
		has, mayBeQuoted := tag.Enum.Has(sent), sent.Kind == jsonvalue.String && tag.Types != normal.String
		matched = matched || has
		if has || mayBeQuoted {
			kept = append(kept, a)
		}
	}
	if !matched {
		return candidates
	}
	return kept
}

// fitSeveral accepts arguments that belong to several branches of a root anyOf. A
// model is shown those branches as one object, so it may well fill in two.
func (w *walker) fitSeveral(candidates []normal.Alternative, v *jsonvalue.Value, m mode) (result outcome, ok bool) {
	var used []normal.Alternative
	covered := map[string]*jsonvalue.Value{}
	for _, a := range candidates {
		own := filterMembers(v, func(member jsonvalue.Member) bool { return a.Property(member.Name) != nil })
		fitted := w.object(a.Branch, own, m)
		if !w.spend(len(v.Members)) || fitted.fault != nil {
			continue
		}
		if slices.ContainsFunc(used, a.Excludes) {
			return outcome{}, false
		}
		used, result.branch = append(used, a), cmp.Or(result.branch, a.Branch)
		for _, member := range fitted.value.Members {
			covered[member.Name] = member.Value
		}
	}
	out := rewrite{from: v}
	for i, member := range v.Members {
		if covered[member.Name] == nil && (m != repairing || !w.isOfferedNull(member)) {
			return outcome{}, false
		}
		out.put(i, covered[member.Name])
	}
	result.value = out.result()
	return result, len(used) > 1
}

// unionFault reports on the alternative that the caller probably meant, rather than
// on every one.
func unionFault(f *normal.Form, failed []attempt, v *jsonvalue.Value) *fault {
	return &fault{size: 1, write: func(r *report) {
		if !v.IsContainer() {
			failed[0].fault.write(r)
			return
		}
		meant := failed
		for _, member := range v.Members {
			tagged, tags := byTag(meant, member)
			if len(tagged) == 0 {
				newFault(func() string { return "expected " + tags.Expected() }).at(member.Name).write(r)
				return
			}
			meant = tagged
		}
		if len(meant) > 1 {
			r.add("expected " + f.Expected())
		}
		slices.MinFunc(meant, func(a, b attempt) int { return cmp.Compare(a.fault.size, b.fault.size) }).fault.write(r)
	}}
}

// byTag narrows the attempts to those that list the member's value, if all of them
// list the values that it may have. It also returns the form of those values.
func byTag(attempts []attempt, member jsonvalue.Member) (tagged []attempt, tags *normal.Form) {
	if len(attempts) == 1 {
		return attempts, nil
	}
	var forms []*normal.Form
	sent := member.Value.Key()
	for _, a := range attempts {
		p := a.Property(member.Name)
		if p == nil || p.Form.Literals() == nil || !p.Required && meansNull(member.Value) {
			return attempts, nil
		}
		forms = append(forms, p.Form)
		if slices.ContainsFunc(p.Form.Literals(), func(tag *jsonvalue.Value) bool { return tag.Key() == sent }) {
			tagged = append(tagged, a)
		}
	}
	return tagged, normal.Union(forms)
}
