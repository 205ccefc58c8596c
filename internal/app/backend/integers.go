package backend

import (
	"encoding/json"
	"maps"
	"math/big"
	"reflect"
	"slices"
	"strings"

	"github.com/mcptools/mcp-tools/schema"
)

// widestInteger, in bits, keeps 1e999 from growing into a thousand digits.
const widestInteger = 128

// withPlainIntegers respells each of args.Values that is declared an integer.
// JSON Schema takes 12.0 and 1000e-1 for integers. A program, a URL or SQL would
// refuse them or, worse, read 1000 where the rules saw 100.
func withPlainIntegers(args schema.Arguments, params schema.Shape) schema.Arguments {
	if respelled, changed := newSpeller(params).respellObject(args.Values); changed {
		args.Values = respelled
	}
	return args
}

// A speller respells the values at one place in the schema. It copies only what it changes.
type speller struct {
	shape     schema.Shape
	isInteger bool

	// The spellers of the places inside, made when first needed.
	properties map[string]*speller
	items      *speller

	// Long arguments may hold one map many times. Its copy is shared in the same way.
	copies map[uintptr]map[string]any
}

func newSpeller(shape schema.Shape) *speller {
	types := shape.Types()
	return &speller{
		shape:      shape,
		isInteger:  slices.Contains(types, "integer") && !slices.Contains(types, "number"),
		properties: map[string]*speller{},
		copies:     map[uintptr]map[string]any{},
	}
}

// respell returns a value only if it changed.
func (s *speller) respell(value any) (respelled any, changed bool) {
	switch value := value.(type) {
	case map[string]any:
		return s.respellObject(value)
	case []any:
		return s.respellArray(value)
	case json.Number:
		if !s.isInteger || !strings.ContainsAny(value.String(), ".eE") {
			return nil, false
		}
		exact, ok := new(big.Rat).SetString(value.String())
		if ok && exact.IsInt() && exact.Num().BitLen() <= widestInteger {
			return json.Number(exact.Num().String()), true
		}
	}
	return nil, false
}

func (s *speller) respellObject(fields map[string]any) (copied map[string]any, changed bool) {
	identity := reflect.ValueOf(fields).Pointer()
	if known, ok := s.copies[identity]; ok {
		return known, true
	}
	for name, field := range fields {
		property := s.property(name)
		if property == nil {
			continue
		}
		if respelled, changed := property.respell(field); changed {
			if copied == nil {
				copied = maps.Clone(fields)
				s.copies[identity] = copied
			}
			copied[name] = respelled
		}
	}
	return copied, copied != nil
}

func (s *speller) respellArray(items []any) (any, bool) {
	if s.items == nil {
		shape, _ := s.shape.Items()
		s.items = newSpeller(shape)
	}
	var copied []any
	for i, item := range items {
		if respelled, changed := s.items.respell(item); changed {
			if copied == nil {
				copied = slices.Clone(items)
			}
			copied[i] = respelled
		}
	}
	if copied == nil {
		return nil, false
	}
	return copied, true
}

// property is nil for a name that is not declared.
func (s *speller) property(name string) *speller {
	if s.properties[name] == nil {
		if shape, declared := s.shape.Property(name); declared {
			s.properties[name] = newSpeller(shape)
		}
	}
	return s.properties[name]
}
