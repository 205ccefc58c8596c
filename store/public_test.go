package store

import (
	"reflect"
	"testing"
	"time"

	"github.com/mcptools/mcp-tools/internal/calls"
)

// fill gives every exported field of a struct a value that is not zero.
func fill(v reflect.Value) {
	for field, value := range v.Fields() {
		if !field.IsExported() {
			continue
		}
		switch value.Kind() {
		case reflect.String:
			value.SetString(field.Name)
		case reflect.Bool:
			value.SetBool(true)
		case reflect.Int, reflect.Int64:
			value.SetInt(1)
		case reflect.Float64:
			value.SetFloat(1)
		case reflect.Slice:
			value.Set(reflect.MakeSlice(field.Type, 1, 1))
		case reflect.Pointer:
			value.Set(reflect.New(field.Type.Elem()))
		case reflect.Struct:
			if field.Type == reflect.TypeFor[time.Time]() {
				value.Set(reflect.ValueOf(time.Unix(1, 0)))
			}
			fill(value)
		}
	}
}

func TestThePublicTypesGetEveryField(t *testing.T) {
	var call calls.Call
	var entry calls.Entry
	fill(reflect.ValueOf(&call).Elem())
	fill(reflect.ValueOf(&entry).Elem())
	for _, public := range []any{*publicCall(&call), publicEntry(entry)} {
		for field, value := range reflect.ValueOf(public).Fields() {
			if value.IsZero() {
				t.Errorf("%T.%s is not copied", public, field.Name)
			}
		}
	}
}
