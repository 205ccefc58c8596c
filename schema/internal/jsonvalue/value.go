// Package jsonvalue is a JSON tree that keeps what encoding/json loses: the order
// of keys and the digits of numbers. Each value has an address, so work on it can
// be remembered.
package jsonvalue

import (
	"slices"
	"strconv"
)

// Kind is a JSON type.
type Kind uint8

// The kinds.
const (
	Null Kind = iota
	Bool
	Number
	String
	Array
	Object
)

// Value is one JSON value. Trees share subtrees, so only a value's maker may change it.
type Value struct {
	Kind Kind
	// Text is a string's content, or the literal of a number, boolean or null.
	Text string
	// Members are an object's members, or an array's elements without names.
	Members []Member
}

// Member is a value inside an object or array.
type Member struct {
	Name  string
	Value *Value
}

// NewNull returns null.
func NewNull() *Value { return &Value{Kind: Null, Text: "null"} }

// NewBool returns a boolean.
func NewBool(b bool) *Value { return &Value{Kind: Bool, Text: strconv.FormatBool(b)} }

// NewInt returns a number.
func NewInt(n int) *Value { return &Value{Kind: Number, Text: strconv.Itoa(n)} }

// NewString returns a string.
func NewString(s string) *Value { return &Value{Kind: String, Text: s} }

// NewObject returns an empty object.
func NewObject() *Value { return &Value{Kind: Object} }

// NewArray returns an array of the elements.
func NewArray(elements ...*Value) *Value {
	v := &Value{Kind: Array, Members: make([]Member, len(elements))}
	for i, e := range elements {
		v.Members[i].Value = e
	}
	return v
}

// Is reports whether v is present and of the kind.
func (v *Value) Is(kind Kind) bool { return v != nil && v.Kind == kind }

// IsTrue reports whether v is present and the boolean true.
func (v *Value) IsTrue() bool { return v.Is(Bool) && v.Text == "true" }

// IsContainer reports whether v is an array or an object.
func (v *Value) IsContainer() bool { return v.Kind >= Array }

// Children returns the members of v, which may be nil.
func (v *Value) Children() []Member {
	if v == nil {
		return nil
	}
	return v.Members
}

// Get returns the named member. It is nil if there is none, or v is no object.
func (v *Value) Get(name string) *Value {
	if !v.Is(Object) {
		return nil
	}
	for _, m := range v.Members {
		if m.Name == name {
			return m.Value
		}
	}
	return nil
}

// Add appends a member whose name the object does not have yet, and returns the object.
func (v *Value) Add(name string, member *Value) *Value {
	v.Members = append(v.Members, Member{name, member})
	return v
}

// Set replaces the named member or appends it, and returns the object.
func (v *Value) Set(name string, member *Value) *Value {
	for i, m := range v.Members {
		if m.Name == name {
			v.Members[i].Value = member
			return v
		}
	}
	return v.Add(name, member)
}

// Clone returns a copy of v that shares its members' values.
func (v *Value) Clone() *Value {
	return &Value{Kind: v.Kind, Text: v.Text, Members: slices.Clone(v.Members)}
}

// Depth counts the levels of arrays and objects; a scalar has none.
func (v *Value) Depth() int {
	if !v.IsContainer() {
		return 0
	}
	deepest := 0
	for _, m := range v.Members {
		deepest = max(deepest, m.Value.Depth())
	}
	return deepest + 1
}

// Size is roughly the length of v as JSON.
func (v *Value) Size() int {
	size := len(v.Text) + 2
	for _, m := range v.Members {
		size += len(m.Name) + m.Value.Size()
	}
	return size
}
