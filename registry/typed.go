package registry

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"

	"github.com/mcptools/mcp-tools/schema"
)

// AddFunc registers fn as the tool that spec describes.
//
// Unless spec has its own, the schemas are inferred from In, a struct, and from
// Out. A field is named by its `json` tag, described by its `jsonschema` tag, and
// required unless it is `omitempty` or `omitzero`. A number in a field of type any
// arrives as a [json.Number], with all its digits.
//
// An Out of string is a text result, one of [Result] is returned as it is, and
// any other is marshalled.
func AddFunc[In, Out any](r *Registry, spec Spec, fn func(context.Context, In) (Out, error)) error {
	if fn == nil {
		return fmt.Errorf("tool %q: add a function", spec.Name)
	}
	if err := inferSchemas[In, Out](&spec); err != nil {
		return fmt.Errorf("tool %q: %w", spec.Name, err)
	}
	// A value can fit the schema and not the Go type. Finding that out in Check
	// keeps a reviewer from approving a call that cannot run.
	check := spec.Check
	spec.Check = func(args schema.Arguments) error {
		if _, err := decode[In](args); err != nil || check == nil {
			return err
		}
		return check(args)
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

// decode reads validated arguments into a Go value. Its errors are for the model.
func decode[In any](args schema.Arguments) (In, error) {
	in, err := unmarshal[In](args.JSON)
	if err != nil {
		// JSON Schema takes 2.0 for an integer, and encoding/json does not.
		if whole, marshalErr := json.Marshal(wholeNumbers(args.Values)); marshalErr == nil {
			in, err = unmarshal[In](whole)
		}
	}
	if err == nil {
		return in, nil
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return in, Errorf("%s: the value does not fit the type %s.", cmp.Or(mismatch.Field, "arguments"), mismatch.Type)
	}
	return in, Errorf("An argument is not in the format that the tool reads. Check dates, times and encodings.")
}

func unmarshal[In any](data []byte) (in In, err error) {
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	err = dec.Decode(&in)
	return in, err
}

// widestWholeNumber, in bits, keeps each 1e999 of a long list from growing into a thousand digits.
const widestWholeNumber = 256

// wholeNumbers returns a copy of v in which whole numbers have no point or exponent.
func wholeNumbers(v any) any {
	switch v := v.(type) {
	case json.Number:
		n, ok := new(big.Rat).SetString(v.String())
		if ok && n.IsInt() && n.Num().BitLen() <= widestWholeNumber {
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
