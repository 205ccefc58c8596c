package registry

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"reflect"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/mcptools/mcp-tools/schema"
)

// AddFunc registers fn as the tool that spec describes.
//
// Unless spec has its own, the schemas are inferred from In, a struct, and from
// Out. A field is named by its `json` tag, described by its `jsonschema` tag, and
// required unless it is `omitempty` or `omitzero`.
//
// An Out of string is a text result, one of [Result] is returned as it is, and
// any other is marshalled.
func AddFunc[In, Out any](r *Registry, spec Spec, fn func(context.Context, In) (Out, error)) error {
	if err := inferSchemas[In, Out](&spec); err != nil {
		return fmt.Errorf("tool %q: %w", spec.Name, err)
	}
	// A value can fit the schema and not the Go type. Finding that out in Check
	// keeps a reviewer from approving a call that cannot run.
	if check := spec.Check; spec.Confirm != nil {
		spec.Check = func(args schema.Arguments) error {
			if _, err := decode[In](args); err != nil || check == nil {
				return err
			}
			return check(args)
		}
	}
	spec.Handler = func(ctx context.Context, args schema.Arguments) (Result, error) {
		in, err := decode[In](args)
		if err != nil {
			return Result{}, err
		}
		out, err := fn(ctx, in)
		if err != nil {
			return Result{}, err
		}
		switch out := any(out).(type) {
		case Result:
			return out, nil
		case string:
			return Text(out), nil
		}
		return JSON(out)
	}
	return r.Add(spec)
}

func inferSchemas[In, Out any](spec *Spec) (err error) {
	if spec.InputSchema == nil {
		if spec.InputSchema, err = inferInput(reflect.TypeFor[In]()); err != nil {
			return fmt.Errorf("infer the input schema: %w", err)
		}
	}
	out := reflect.TypeFor[Out]()
	if spec.OutputSchema != nil || out == reflect.TypeFor[Result]() || out.Kind() == reflect.String || out.Kind() == reflect.Interface {
		return nil
	}
	// An output schema is only a description, so a type without one is no obstacle.
	if s, err := jsonschema.ForType(pointee(out), &jsonschema.ForOptions{TypeSchemas: wireSchemas}); err == nil {
		spec.OutputSchema, _ = json.Marshal(s)
	}
	return nil
}

// wireSchemas has the types that encoding/json does not write as their kind suggests.
var wireSchemas = map[reflect.Type]*jsonschema.Schema{
	reflect.TypeFor[json.Number]():     {Type: "number"},
	reflect.TypeFor[json.RawMessage](): {},
	reflect.TypeFor[[]byte]():          {Type: "string", ContentEncoding: "base64"},
}

func inferInput(t reflect.Type) (json.RawMessage, error) {
	s, err := jsonschema.ForType(pointee(t), &jsonschema.ForOptions{TypeSchemas: wireSchemas})
	if err != nil {
		return nil, err
	}
	if s.Type != "object" {
		return nil, fmt.Errorf("the arguments are a %s; use a struct", t)
	}
	nullMeansAbsent(s)
	return json.Marshal(s)
}

func pointee(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t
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

// decode reads validated arguments into a Go value. Its errors are for the model.
func decode[In any](args schema.Arguments) (in In, err error) {
	if err = json.Unmarshal(args.JSON, &in); err == nil {
		return in, nil
	}
	// JSON Schema takes 2.0 for an integer, and encoding/json does not.
	if whole, marshalErr := json.Marshal(wholeNumbers(args.Values)); marshalErr == nil {
		var again In
		if err = json.Unmarshal(whole, &again); err == nil {
			return again, nil
		}
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return in, Errorf("%s: the value does not fit the type %s.", mismatch.Field, mismatch.Type)
	}
	return in, Errorf("An argument is not in the format that the tool reads. Check dates, times and encodings.")
}

// wholeNumbers returns a copy of v in which whole numbers have no point or exponent.
func wholeNumbers(v any) any {
	switch v := v.(type) {
	case json.Number:
		if n, ok := new(big.Rat).SetString(v.String()); ok && n.IsInt() {
			return json.Number(n.Num().String())
		}
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = wholeNumbers(item)
		}
		return items
	case map[string]any:
		members := make(map[string]any, len(v))
		for name, member := range v {
			members[name] = wholeNumbers(member)
		}
		return members
	}
	return v
}
