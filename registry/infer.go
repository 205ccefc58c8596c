package registry

import (
	"encoding"
	"encoding/json"
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
)

func inferSchemas[In, Out any](spec *Spec) error {
	if spec.InputSchema == nil {
		input, err := inferInput(reflect.TypeFor[In]())
		if err != nil {
			return fmt.Errorf("infer the input schema: %w", err)
		}
		spec.InputSchema = input
	}
	out := reflect.TypeFor[Out]()
	hasNoShape := out == reflect.TypeFor[Result]() || out.Kind() == reflect.String || out.Kind() == reflect.Interface
	if spec.OutputSchema != nil || hasNoShape {
		return nil
	}
	// An output schema is only a description, so a type may go without one.
	if s, err := infer(out); err == nil {
		spec.OutputSchema, _ = json.Marshal(s)
	}
	return nil
}

func inferInput(t reflect.Type) (json.RawMessage, error) {
	s, err := infer(t)
	if err != nil {
		return nil, err
	}
	if s.Type != "object" {
		return nil, fmt.Errorf("the arguments are a %s; use a struct", t)
	}
	nullMeansAbsent(s)
	return json.Marshal(s)
}

func infer(t reflect.Type) (*jsonschema.Schema, error) {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	schemas := typeSchemas{
		reflect.TypeFor[json.Number]():     {Type: "number"},
		reflect.TypeFor[json.RawMessage](): {Types: []string{"null", "boolean", "number", "string", "array", "object"}},
		reflect.TypeFor[[]byte]():          {Type: "string", ContentEncoding: "base64"},
		reflect.TypeFor[big.Int]():         {Type: "integer"},
		reflect.TypeFor[time.Time]():       {Type: "string", Format: "date-time"},
	}
	if err := schemas.add(t); err != nil {
		return nil, err
	}
	return jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: schemas})
}

// typeSchemas has the schemas of the types that encoding/json does not read as
// their kind suggests, and nil for the others that have been seen.
type typeSchemas map[reflect.Type]*jsonschema.Schema

// add records t and the types in it. It refuses the fields that jsonschema-go and
// encoding/json read differently, whose valid arguments would be lost.
func (schemas typeSchemas) add(t reflect.Type) error {
	if _, seen := schemas[t]; seen {
		return nil
	}
	if reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()) {
		schemas[t] = &jsonschema.Schema{Type: "string"}
		return nil
	}
	schemas[t] = nil
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return schemas.add(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			tag := strings.Split(field.Tag.Get("json"), ",")
			switch {
			case field.Anonymous && tag[0] != "":
				return fmt.Errorf("%s.%s is embedded and has a json name; make it a named field", t, field.Name)
			case slices.Contains(tag[1:], "string"):
				return fmt.Errorf(`%s.%s has the json option "string"; remove it, or give the tool its own schema`,
					t, field.Name)
			case tag[0] == "-" || !field.IsExported() && !field.Anonymous:
				continue
			}
			if err := schemas.add(field.Type); err != nil {
				return err
			}
		}
	}
	return nil
}

// nullMeansAbsent takes null from the types of optional fields. Go cannot tell
// a null pointer or slice from an absent one, and a schema that could would keep
// the tool out of strict mode.
func nullMeansAbsent(s *jsonschema.Schema) {
	if s == nil {
		return
	}
	for name, field := range s.Properties {
		if !slices.Contains(s.Required, name) && len(field.Types) == 2 && field.Types[0] == "null" {
			field.Type, field.Types = field.Types[1], nil
		}
		nullMeansAbsent(field)
	}
	nullMeansAbsent(s.Items)
	nullMeansAbsent(s.AdditionalProperties)
}
