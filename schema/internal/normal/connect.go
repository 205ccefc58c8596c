package normal

import "slices"

// connect gives a branch the forms of its properties, items and conditions.
func (b *builder) connect(m merged) {
	if m.Types.Has(Object) {
		b.connectProperties(m)
	}
	if m.Types.Has(Array) {
		b.connectItems(m)
	}
	for _, n := range m.parts {
		for _, c := range n.conditions {
			b.spend(1 + len(c.options))
			built := Condition{Count: c.count, Text: c.text}
			built.If, built.Then, built.Else = b.form(c.test), b.form(c.then), b.form(c.otherwise)
			for _, option := range c.options {
				built.Options = append(built.Options, b.form(option))
			}
			m.Conditions = append(m.Conditions, built)
		}
	}
}

func (m merged) add(p *Property) {
	if m.byName == nil {
		m.byName = map[string]*Property{}
	}
	m.Properties = append(m.Properties, p)
	m.byName[p.Name] = p
}

// connectProperties merges first and closes after.
func (b *builder) connectProperties(m merged) {
	for _, n := range m.parts {
		for _, p := range n.properties {
			if b.spend(len(m.parts)) && m.Property(p.name) == nil {
				m.add(&Property{Name: p.name, Form: b.form(b.applicable(m.parts, p.name)...)})
				m.Closed = true
			}
		}
	}
	b.connectRest(m)
	// Closing an object without the names that its rules speak of would refuse
	// calls that the schema asks for.
	if !m.Open() {
		for _, mention := range b.namesInRules(m.parts) {
			b.addUndeclared(m, mention)
		}
	}
	for _, n := range m.parts {
		for _, name := range n.required {
			if m.Property(name) == nil {
				b.addUndeclared(m, named{name, b.newNode(Extend(n.pointer, "required"))})
			}
			m.Property(name).Required = true
		}
	}
	for _, p := range m.Properties {
		if a := p.Form.Alternatives; m.Tag == nil && p.Required && !p.FromRule && len(a) == 1 && a[0].Enum != nil {
			m.Tag = p
		}
	}
}

// addUndeclared makes an undeclared name a property, if it is not one yet.
func (b *builder) addUndeclared(m merged, undeclared named) {
	b.spend(len(m.parts))
	if m.Property(undeclared.name) != nil {
		return
	}
	nodes := b.applicable(m.parts, undeclared.name)
	fromRule := len(nodes) == 0
	if fromRule {
		nodes = append(nodes, undeclared.node)
	}
	m.add(&Property{Name: undeclared.name, Form: b.form(nodes...), FromRule: fromRule})
}

// applicable lists the schemas that the parts apply to the named member, with its
// own declarations first.
func (b *builder) applicable(parts []*node, name string) []*node {
	var declared, others []*node
	for _, n := range parts {
		own, before := n.byName[name], len(others)
		for _, p := range n.patternProperties {
			b.spend(1)
			matched, err := p.pattern.Match(name, func(int) bool { return true })
			if err != nil {
				b.fail(p.node.pointer, "%v: simplify it", err)
			}
			if matched {
				others = append(others, p.node)
			}
		}
		if own != nil {
			declared = append(declared, own)
		} else if len(others) == before && n.additional != nil {
			others = append(others, n.additional)
		}
	}
	return append(declared, others...)
}

// namesInRules lists the names that the parts or their conditions speak of. Each comes
// with the union of what the conditions declare it to be, or else with any value.
func (b *builder) namesInRules(parts []*node) []named {
	var names []named
	byName := map[string]*node{}
	mention := func(name, pointer string) *node {
		if byName[name] == nil {
			byName[name] = b.newNode(pointer)
			names = append(names, named{name, byName[name]})
		}
		return byName[name]
	}
	seen := map[*node]bool{}
	var visit func(n *node, conditional bool)
	visit = func(n *node, conditional bool) {
		if seen[n] || !b.spend(1+len(n.required)+len(n.properties)) {
			return
		}
		seen[n] = true
		for _, name := range n.neededNames() {
			if n.byName[name] == nil {
				mention(name, Extend(n.pointer, "required"))
			}
		}
		for _, c := range n.conditions {
			for _, outcome := range c.outcomes() {
				visit(outcome, true)
			}
			if c.test != nil {
				for _, name := range c.test.testedNames() {
					mention(name, c.test.pointer)
				}
			}
		}
		if !conditional {
			return
		}
		for _, p := range n.properties {
			mention(p.name, p.node.pointer).addOption(p.node)
		}
		for _, member := range n.allOf {
			visit(member, true)
		}
		for _, u := range n.unions {
			for _, option := range u.options {
				visit(option, true)
			}
		}
	}
	for _, n := range parts {
		visit(n, false)
	}
	return names
}

func (n *node) neededNames() []string {
	names := slices.Clip(n.required)
	for _, d := range n.Dependencies {
		names = append(append(names, d.Given), d.Needs...)
	}
	return names
}

func (n *node) testedNames() []string {
	names := slices.Clip(n.required)
	for _, p := range n.properties {
		names = append(names, p.name)
	}
	return names
}

// addOption adds an option to the union that n stands for.
func (n *node) addOption(option *node) {
	if n.unions == nil {
		n.unions = []*union{{text: "Must match what the conditions on its object say of it."}}
		n.pointer, n.Description = option.pointer, option.Description
	}
	n.unions[0].options = append(n.unions[0].options, option)
}

func (b *builder) connectRest(m merged) {
	var additional, unevaluated []*node
	var patterns []PatternProperty
	for _, n := range m.parts {
		if n.names != nil {
			m.Names = append(m.Names, b.form(n.names))
		}
		unevaluated = append(unevaluated, n.unevaluated)
		if n.additional == nil || len(n.patternProperties) == 0 {
			additional = append(additional, n.additional)
			patterns = append(patterns, b.patternProperties(n)...)
		} else {
			m.Rest = append(m.Rest, Rest{Patterns: b.patternProperties(n), Other: b.form(n.additional)})
		}
	}
	if other := b.form(additional...); other != nil {
		m.Rest = append(m.Rest, Rest{Other: other})
	}
	last := Rest{Patterns: patterns}
	if len(m.Rest) == 0 {
		last.Other = b.form(unevaluated...)
		m.NoUnevaluated = last.Other.Never()
	}
	m.Closed = m.Closed && len(m.Rest) == 0 && last.Other == nil
	if last.Other != nil || len(patterns) > 0 {
		m.Rest = append(m.Rest, last)
	}
}

func (b *builder) patternProperties(n *node) []PatternProperty {
	var built []PatternProperty
	for _, p := range n.patternProperties {
		b.spend(1)
		built = append(built, PatternProperty{p.pattern, b.form(p.node)})
	}
	return built
}

func (b *builder) connectItems(m merged) {
	var items, unevaluated []*node
	length := 0
	for _, n := range m.parts {
		length = max(length, len(n.prefix))
		items, unevaluated = append(items, n.items), append(unevaluated, n.unevaluatedItems)
		if n.contains != nil {
			text := ruleText("Must have "+n.containsCount.Phrase("item")+" matching", n.contains.source)
			m.Contains = append(m.Contains, Contains{b.form(n.contains), n.containsCount, text})
		}
	}
	for i := 0; i < length && b.spend(len(m.parts)); i++ {
		var nodes []*node
		for _, n := range m.parts {
			if i < len(n.prefix) {
				nodes = append(nodes, n.prefix[i])
			} else {
				nodes = append(nodes, n.items)
			}
		}
		m.Prefix = append(m.Prefix, b.form(nodes...))
	}
	m.Items = b.form(items...)
	if m.Items == nil && len(m.Contains) == 0 {
		m.Items = b.form(unevaluated...)
	}
	if m.Items.Never() {
		m.ItemCount.Max = min(m.ItemCount.Max, length)
	}
}
