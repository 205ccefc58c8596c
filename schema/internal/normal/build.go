package normal

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/mcptools/mcp-tools/schema/internal/jsonvalue"
	"github.com/mcptools/mcp-tools/schema/internal/pattern"
)

const (
	// Unions that would multiply past this many branches stay conditions.
	maxProduct = 256
	// So do oneOfs that have this many levels of oneOf among their options.
	maxOneOfHeight = 4

	// Merging can take exponential work. It gets this many steps, plus some for
	// each schema that was written.
	baseWork    = 200_000
	workPerNode = 40
)

// Build normalises a tool's input schema. The form has one or more alternatives, all of
// them objects. The list has it and every form that can be reached from it.
func Build(document *jsonvalue.Value) (*Form, []*Form, *Error) {
	r := &reader{document: document, read: map[*jsonvalue.Value]*node{}, patterns: map[string]*pattern.Pattern{}}
	root := r.newNode("")
	root.allOf = []*node{r.schema(document, "")}
	root.constrains, root.isRoot = true, true
	if n := findLoop(r.nodes); n != nil {
		r.fail(n.pointer, "refers to itself without end: recursion must pass through properties or items")
	}
	if r.err != nil {
		return nil, nil, r.err
	}
	b := &builder{
		reader:   r,
		work:     baseWork + workPerNode*len(r.nodes),
		expanded: map[*node][]term{},
		forms:    map[string]*Form{},
		branches: map[string]*Branch{},
	}
	form := b.form(root)
	for i := 0; i < len(b.pending) && b.spend(1); i++ {
		b.connect(b.pending[i])
	}
	if form.Never() {
		r.fail("/type", `a tool's arguments are an object: write "type": "object", `+
			`and put the value under "properties"`)
	}
	return form, b.all, r.err
}

// builder merges nodes into forms.
type builder struct {
	*reader
	work     int
	expanded map[*node][]term
	forms    map[string]*Form // by the ids of the nodes that they merge
	branches map[string]*Branch
	all      []*Form
	pending  []merged // branches in the order made; connect gives them their subschemas
}

// term is one way to satisfy a node: all of its parts hold.
type term struct {
	parts       []*node
	picks       []pick
	description string
}

type merged struct {
	*Branch
	parts []*node
}

func (b *builder) spend(steps int) bool {
	b.work -= steps
	if b.work < 0 {
		b.fail("", "is too complex: its allOf, anyOf and oneOf combine in too many ways; nest fewer of them")
	}
	return b.err == nil
}

func key(nodes []*node) string {
	ids := make([]int, len(nodes))
	for i, n := range nodes {
		ids[i] = n.id
	}
	slices.Sort(ids)
	var packed []byte
	for _, id := range slices.Compact(ids) {
		packed = binary.AppendVarint(packed, int64(id))
	}
	return string(packed)
}

// form returns the form of the values that fit every one of the nodes; nil for no nodes.
func (b *builder) form(nodes ...*node) *Form {
	nodes = withoutNil(nodes)
	if len(nodes) == 0 {
		return nil
	}
	id := key(nodes)
	if f := b.forms[id]; f != nil {
		return f
	}
	f := &Form{Pointer: nodes[0].pointer}
	b.forms[id] = f
	b.all = append(b.all, f)
	terms := []term{{}}
	for _, n := range nodes {
		terms = b.conjoin(terms, n)
		f.inherit(n.Annotations)
	}
	b.spend(10 + len(terms) + len(f.Description)/100)
	for _, t := range terms {
		if branch := b.branch(t.parts, f.Pointer); branch.Types != 0 {
			f.Alternatives = append(f.Alternatives, Alternative{branch, t.description, t.picks})
		}
	}
	return f
}

// inherit fills what a lacks from the annotations of a schema that it refers to.
func (a *Annotations) inherit(from Annotations) {
	a.Title = cmp.Or(a.Title, from.Title)
	a.Description = cmp.Or(a.Description, from.Description)
	a.Default = cmp.Or(a.Default, from.Default)
	a.Examples = cmp.Or(a.Examples, from.Examples)
	a.Deprecated = a.Deprecated || from.Deprecated
}

// expand distributes a node's allOf over its unions.
func (b *builder) expand(n *node) []term {
	if terms, ok := b.expanded[n]; ok {
		return terms
	}
	terms := []term{{}}
	if n.constrains {
		terms[0].parts = []*node{n}
	}
	title := n.Title // A definition's title names a class, which tells a model nothing.
	for _, member := range n.allOf {
		terms = b.conjoin(terms, member)
		n.inherit(member.Annotations)
	}
	n.Title = title
	for _, u := range n.unions {
		terms = b.distribute(terms, u, n.pointer)
	}
	b.expanded[n] = terms
	return terms
}

func (b *builder) conjoin(terms []term, n *node) []term {
	more := b.expand(n)
	if tooManyTerms(terms, more) {
		more = b.conditionTerms(&union{options: []*node{n}, text: ruleText("Must match", n.source)}, n.pointer)
	}
	return b.product(terms, more)
}

func (b *builder) distribute(terms []term, u *union, pointer string) []term {
	height := 1
	for _, option := range u.options {
		for _, t := range b.expand(option) {
			for _, p := range t.picks {
				height = max(height, p.height+1)
			}
		}
	}
	var choices []term
	for i, option := range u.options {
		for _, t := range b.expand(option) {
			if !b.spend(1 + len(t.picks)) {
				return nil
			}
			t.description = cmp.Or(t.description, option.Description, option.Title)
			if u.exclusive {
				t.picks = append(slices.Clip(t.picks), pick{u, i, height})
			}
			choices = append(choices, t)
		}
	}
	tooDeep := u.exclusive && height > maxOneOfHeight
	if tooDeep || tooManyTerms(terms, choices) || !slices.ContainsFunc(choices, term.givesShape) {
		choices = b.conditionTerms(u, pointer)
	}
	return b.product(terms, choices)
}

func tooManyTerms(left, right []term) bool {
	return len(left) > 1 && len(right) > 1 && len(left)*len(right) > maxProduct
}

// givesShape is false for an option such as {"required": ["a"]}, which is a rule
// about one shape and not a shape of its own.
func (t term) givesShape() bool {
	return slices.ContainsFunc(t.parts, func(n *node) bool {
		return n.Types != Any || len(n.properties) > 0 || n.items != nil || len(n.prefix) > 0
	})
}

// conditionTerms leaves a union to be checked as a condition.
func (b *builder) conditionTerms(u *union, pointer string) []term {
	var types Types
	for _, option := range u.options {
		for _, t := range b.expand(option) {
			allowed := Any
			for _, part := range t.parts {
				allowed &= part.Types
			}
			types |= allowed
		}
	}
	n := b.typed(pointer, types)
	n.conditions = []*condition{u.asCondition()}
	return []term{{parts: []*node{n}}}
}

// product returns the terms that satisfy one of left and one of right.
func (b *builder) product(left, right []term) []term {
	if len(left) == 1 && len(right) == 1 && len(left[0].parts)+len(left[0].picks) == 0 && left[0].description == "" {
		return right
	}
	var terms []term
	seen := map[string]bool{}
	for _, l := range left {
		for _, r := range right {
			if !b.spend(1 + len(l.parts) + len(r.parts) + len(l.parts)*len(r.parts)/64) {
				return nil
			}
			t := term{
				parts:       appendNew(slices.Clip(l.parts), r.parts),
				picks:       appendNew(slices.Clip(l.picks), r.picks),
				description: cmp.Or(l.description, r.description),
			}
			if len(t.picks) == 0 {
				id := key(t.parts)
				if seen[id] {
					continue
				}
				seen[id] = true
			}
			terms = append(terms, t)
		}
	}
	return terms
}

// branch merges the parts' constraints. Its subschemas wait for connect, since
// they may lead back to it.
func (b *builder) branch(parts []*node, pointer string) *Branch {
	id := key(parts)
	if branch := b.branches[id]; branch != nil && len(parts) > 0 {
		return branch
	}
	branch := &Branch{Constraints: unconstrained(), Pointer: pointer}
	var hinted Types
	namesTypes := false
	for _, n := range parts {
		namesTypes = namesTypes || n.namesTypes
		branch.intersect(&n.Constraints)
		branch.Pointer = n.pointer
		if n.Enum != nil {
			b.spend(len(n.Enum.Values) / 20)
		}
		if len(n.properties) > 0 {
			hinted |= Object
		}
		if n.items != nil || len(n.prefix) > 0 {
			hinted |= Array
		}
	}
	branch.Intended = branch.Types
	if slices.ContainsFunc(parts, func(n *node) bool { return n.isRoot }) {
		// Only an object that said so takes no arguments; of the rest nothing is known.
		branch.Closed = branch.Types != Any && !slices.ContainsFunc(parts, (*node).expectsKeys)
		branch.Types &= Object
		branch.Intended = branch.Types
	} else if branch.Types == Any && hinted != 0 && !namesTypes {
		branch.Intended = hinted
	}
	b.branches[id] = branch
	b.pending = append(b.pending, merged{branch, parts})
	b.spend(10 + len(parts))
	return branch
}

func (n *node) expectsKeys() bool {
	return len(n.required) > 0 || len(n.patternProperties) > 0 || n.names != nil || n.KeyCount.Bounded()
}
