package schema

import (
	"cmp"
	"fmt"
	"hash/maphash"

	"github.com/mcptools/mcp-tools/internal/suggest"
	"github.com/mcptools/mcp-tools/schema/internal/jsonvalue"
	"github.com/mcptools/mcp-tools/schema/internal/normal"
)

// rewrite builds a container from another, copying only once something differs.
type rewrite struct {
	from, copy *jsonvalue.Value
}

// put says what member i, the next in turn, becomes; nil drops it.
func (r *rewrite) put(i int, v *jsonvalue.Value) {
	m := r.from.Members[i]
	if r.copy == nil && v != m.Value {
		r.copy = &jsonvalue.Value{Kind: r.from.Kind, Members: make([]jsonvalue.Member, i, len(r.from.Members))}
		copy(r.copy.Members, r.from.Members)
	}
	if r.copy != nil && v != nil {
		r.copy.Add(m.Name, v)
	}
}

func (r *rewrite) result() *jsonvalue.Value { return cmp.Or(r.copy, r.from) }

// filterMembers returns the object with only the members that pass; v itself if all do.
func filterMembers(v *jsonvalue.Value, passes func(jsonvalue.Member) bool) *jsonvalue.Value {
	out := rewrite{from: v}
	for i, member := range v.Members {
		if !passes(member) {
			member.Value = nil
		}
		out.put(i, member.Value)
	}
	return out.result()
}

func (w *walker) object(b *normal.Branch, v *jsonvalue.Value, m mode) (result outcome) {
	var found faults
	out := rewrite{from: v}
	for i, member := range v.Members {
		fitted := w.member(b, member, m)
		if fitted.fault != nil {
			found.add(fitted.fault.at(member.Name))
			if found.full() {
				return outcome{fault: found.join()}
			}
			fitted.value = member.Value
		}
		out.put(i, fitted.value)
		result.repairs += fitted.repairs
	}
	result.value = out.result()
	broken := w.objectRules(b, result.value)
	if len(broken) > 0 && m == repairing {
		result.value, broken = w.repairKeys(b, result.value, broken)
		result.repairs++
	}
	result.fault = append(found, broken...).join()
	return result
}

// member fits one member of an object. An outcome with no value and no fault drops it.
func (w *walker) member(b *normal.Branch, member jsonvalue.Member, m mode) outcome {
	p := b.Property(member.Name)
	if p == nil {
		return w.undeclared(b, member, m)
	}
	result := w.fit(p.Form, member.Value, m)
	switch {
	case result.fault == nil:
	case m == repairing && !p.Required && meansNull(member.Value):
		return outcome{repairs: 1}
	case p.FromRule && m == literal:
		return outcome{value: member.Value}
	}
	return result
}

func (w *walker) undeclared(b *normal.Branch, member jsonvalue.Member, m mode) outcome {
	forms := w.otherForms(b, member.Name)
	if len(forms) == 0 && b.Closed && m != literal || len(forms) > 0 && forms[0].Never() {
		return outcome{fault: unknownKey(b, member.Name)}
	}
	result := outcome{value: member.Value}
	for _, f := range forms {
		next := w.fit(f, result.value, m)
		if next.fault != nil {
			return next
		}
		result.value, result.repairs = next.value, result.repairs+next.repairs
	}
	if len(forms) > 1 && result.repairs > 0 { // A repair for one form must not break another.
		result.fault = w.undeclared(b, jsonvalue.Member{Name: member.Name, Value: result.value}, exact).fault
	}
	return result
}

// otherForms lists the forms that apply to a key which is not among b's properties.
func (w *walker) otherForms(b *normal.Branch, key string) (forms []*normal.Form) {
	w.spend(1 + len(b.Rest))
	for _, rest := range b.Rest {
		before := len(forms)
		for _, p := range rest.Patterns {
			if w.matches(p.Pattern, key) {
				forms = append(forms, p.Form)
			}
		}
		if len(forms) == before && rest.Other != nil {
			forms = append(forms, rest.Other)
		}
	}
	return forms
}

func unknownKey(b *normal.Branch, key string) *fault {
	return newFault(func() string {
		var names []string
		for _, p := range b.Properties {
			if !p.Form.Never() {
				names = append(names, p.Name)
			}
		}
		if near := suggest.Nearest(key, names); near != "" {
			return fmt.Sprintf("unknown key, did you mean %q?", near)
		}
		for _, rest := range b.Rest {
			for _, p := range rest.Patterns {
				names = append(names, "keys matching "+p.Pattern.Source)
			}
		}
		if len(names) == 0 {
			return "unknown key, and none is allowed here"
		}
		return "unknown key (allowed: " + normal.List(names) + ")"
	})
}

// keys tests for an object's keys, and is fast at any size.
type keys struct {
	object *jsonvalue.Value
	scans  int
	set    map[string]bool
}

// has scans the object. It builds a set only when both the keys and the questions are many.
func (k *keys) has(name string) bool {
	const few = 16
	if len(k.object.Members) <= few || k.scans < few {
		k.scans++
		return k.object.Get(name) != nil
	}
	if k.set == nil {
		k.set = make(map[string]bool, len(k.object.Members))
		for _, m := range k.object.Members {
			k.set[m.Name] = true
		}
	}
	return k.set[name]
}

func (w *walker) objectRules(b *normal.Branch, v *jsonvalue.Value) (found faults) {
	w.spend(len(v.Members) + len(b.Properties)/8 + len(b.Dependencies))
	given := keys{object: v}
	for _, p := range b.Properties {
		if p.Required && !given.has(p.Name) && !found.full() {
			found.add(newFault(func() string { return "is required: expected " + p.Form.Expected() }).at(p.Name))
		}
	}
	for _, d := range b.Dependencies {
		for _, needed := range d.Needs {
			if given.has(d.Given) && !given.has(needed) {
				found.add(newFault(func() string { return "is required when " + d.Given + " is given" }).at(needed))
			}
		}
	}
	if !b.KeyCount.Holds(len(v.Members)) {
		found.add(newFault(func() string { return "expected " + b.KeyCount.Phrase("key") }))
	}
	if b.NoUnevaluated {
		found = append(found, w.unevaluated(b, v)...)
	}
	for _, names := range b.Names {
		for _, m := range v.Members {
			if !found.full() && !w.fits(names, jsonvalue.NewString(m.Name), literal) {
				found.add(newFault(func() string { return "the key must be " + names.Expected() }).at(m.Name))
			}
		}
	}
	return append(found, w.conditions(b, v)...)
}

func (w *walker) array(b *normal.Branch, v *jsonvalue.Value, m mode) (result outcome) {
	var found faults
	if !b.ItemCount.Holds(len(v.Members)) {
		found.add(newFault(func() string { return "expected " + b.ItemCount.Phrase("item") }))
	}
	out := rewrite{from: v}
	for i, element := range v.Members {
		fitted := w.fit(b.Element(i), element.Value, m)
		if fitted.fault != nil {
			found.add(fitted.fault.at(i))
			if found.full() {
				return outcome{fault: found.join()}
			}
			fitted.value = element.Value
		}
		out.put(i, fitted.value)
		result.repairs += fitted.repairs
	}
	result.value = out.result()
	result.fault = append(found, w.arrayRules(b, result.value)...).join()
	return result
}

func (w *walker) arrayRules(b *normal.Branch, v *jsonvalue.Value) (found faults) {
	if b.Unique && w.spend(len(v.Members)+v.Size()/bytesPerStep) {
		found.add(w.repeatedItem(v))
	}
	for _, c := range b.Contains {
		fitting := 0
		for _, element := range v.Members {
			if !w.inTime(1) {
				return faults{notChecked}
			}
			if w.fits(c.Form, element.Value, literal) {
				fitting++
			}
		}
		if !c.Count.Holds(fitting) {
			found.add(ruleFault(c.Text))
		}
	}
	return append(found, w.conditions(b, v)...)
}

// repeatedItem finds the first item that equals an earlier one. It keeps hashes,
// because the keys of a long list would take many times the list's size.
func (w *walker) repeatedItem(v *jsonvalue.Value) *fault {
	const stepsPerItem = 8
	seed := maphash.MakeSeed()
	indexByHash := map[uint32]int32{}
	for i, element := range v.Members {
		if !w.inTime(stepsPerItem) {
			return notChecked
		}
		hash := uint32(maphash.Comparable(seed, element.Value.Key()))
		first, taken := indexByHash[hash]
		for taken && !jsonvalue.Equal(v.Members[first].Value, element.Value) {
			hash++ // Two different items have one hash.
			first, taken = indexByHash[hash]
		}
		if taken {
			return repeats(int(first)).at(i)
		}
		indexByHash[hash] = int32(i)
	}
	return nil
}

func repeats(first int) *fault {
	return newFault(func() string { return fmt.Sprintf("repeats item [%d], and items must be unique", first) })
}
