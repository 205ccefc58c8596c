package offer

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// terms are the ways in which an offer lets later calls differ from the subject.
type terms struct {
	// bounded arguments must meet conditions, and words say the same to a person.
	bounded    []string
	conditions []string
	words      string
	// free arguments may have any value, or none.
	free []string
	uses int
}

// offer completes terms, by holding every other argument to what it is now.
func (s subject) offer(t terms) Offer {
	conditions := slices.Clone(t.conditions)
	allowed := slices.Concat(t.bounded, t.free)
	var held []string
	for _, name := range slices.Sorted(maps.Keys(s.values)) {
		if !slices.Contains(allowed, name) {
			held = append(held, name)
			conditions = append(conditions, s.unchanged(name))
		}
	}
	allowed = append(allowed, held...)
	for _, name := range t.free {
		conditions = append(conditions, s.itemsHaveOnlyDeclaredKeys(name)...)
	}
	couldHaveMore := s.shape.Open() || !all(s.shape.Names(), func(n string) bool { return slices.Contains(allowed, n) })
	if couldHaveMore {
		conditions = append(conditions, onlyKeys("args", allowed))
	}

	sentence := t.words
	if len(t.free) > 0 {
		sentence += ", with any " + list(t.free)
	}
	if len(held) > 0 {
		sentence += ", and the same " + list(held) + " as now"
	}
	return Offer{Sentence: sentence + ".", When: strings.Join(conditions, " && "), Uses: t.uses}
}

func (s subject) unchanged(name string) string {
	condition := s.field(name) + " == " + literal(s.values[name])
	if s.values[name] == nil { // A condition also reads an absent argument as null.
		return literal(name) + " in args && " + condition
	}
	return condition
}

// itemsHaveOnlyDeclaredKeys keeps a free list of edits from naming a file, say, under a key of its own.
func (s subject) itemsHaveOnlyDeclaredKeys(name string) []string {
	property, _ := s.shape.Property(name)
	item, isList := property.Items()
	if !isList || !item.Open() {
		return nil
	}
	field := s.field(name)
	return []string{fmt.Sprintf("(%s == null || %[1]s.all(item, %s))", field, onlyKeys("item", item.Names()))}
}

// declared returns the tool's arguments that suit, whether or not this call has them.
func (s subject) declared(suits func(name string) bool) []string {
	return slices.DeleteFunc(s.shape.Names(), func(name string) bool { return !suits(name) })
}

func all[T any](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}

// list words names, as in "a, b and c". An undeclared name is a model's, and must not pass for part of the sentence.
func list(names []string) string {
	words := make([]string, len(names))
	for i, name := range names {
		words[i] = name
		if !identifier.MatchString(name) {
			words[i] = literal(name)
		}
	}
	last := len(words) - 1
	if last == 0 {
		return words[0]
	}
	return strings.Join(words[:last], ", ") + " and " + words[last]
}
