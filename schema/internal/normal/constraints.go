package normal

import (
	"slices"

	"github.com/mcptools/mcp-tools/schema/internal/jsonvalue"
)

func unconstrained() Constraints {
	return Constraints{Types: Any, Length: anyCount, ItemCount: anyCount, KeyCount: anyCount}
}

// intersect narrows c to the values that other admits too.
func (c *Constraints) intersect(other *Constraints) {
	c.Types &= other.Types
	if other.Enum != nil {
		c.restrict(other.Enum.Values)
	}
	c.Minimum = tighter(c.Minimum, other.Minimum, 1)
	c.Maximum = tighter(c.Maximum, other.Maximum, -1)
	c.MultipleOf = appendNew(c.MultipleOf, other.MultipleOf)
	c.Length = c.Length.intersect(other.Length)
	c.Patterns = appendNew(c.Patterns, other.Patterns)
	c.Formats = appendNew(c.Formats, other.Formats)
	c.Content = appendNew(c.Content, other.Content)
	c.ItemCount = c.ItemCount.intersect(other.ItemCount)
	c.Unique = c.Unique || other.Unique
	c.KeyCount = c.KeyCount.intersect(other.KeyCount)
	c.Dependencies = append(c.Dependencies, other.Dependencies...)
}

// restrict narrows c to the listed values, and to their types.
func (c *Constraints) restrict(values []*jsonvalue.Value) {
	earlier := c.Enum
	c.Enum = newEnum(values, func(v *jsonvalue.Value) bool {
		return c.Types.Has(TypeOf(v)) && (earlier == nil || earlier.Has(v))
	})
	c.Types = 0
	for _, v := range c.Enum.Values {
		c.Types |= TypeOf(v)
	}
}

func (r Range) intersect(other Range) Range {
	return Range{max(r.Min, other.Min), min(r.Max, other.Max)}
}

// tighter picks between two lower bounds (direction 1) or upper bounds (-1).
func tighter(a, b *Bound, direction int) *Bound {
	if a == nil {
		return b
	}
	if b == nil || !b.Excludes(a.Value.Decimal(), direction) {
		return a
	}
	return b
}

// Excludes reports whether a lower bound (direction 1) or an upper bound (-1),
// which may be nil, rules the number out.
func (b *Bound) Excludes(number jsonvalue.Decimal, direction int) bool {
	if b == nil {
		return false
	}
	inside := number.Compare(b.Value.Decimal()) * direction
	return inside < 0 || inside == 0 && b.Exclusive
}

func appendNew[T comparable](list, more []T) []T {
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
