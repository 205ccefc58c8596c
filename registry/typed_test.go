package registry_test

import (
	"context"
	"encoding/json"
	"errors"
	"math/big"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
)

type Paging struct {
	Limit uint8 `json:"limit,omitempty"`
}

type order struct {
	Zone string `json:"zone" jsonschema:"Where it goes."`
	*Paging
	Note    *string          `json:"note,omitempty"`
	Due     time.Time        `json:"due,omitzero"`
	Counts  map[string]int   `json:"counts,omitempty"`
	Lines   []Paging         `json:"lines,omitempty"`
	ID      int64            `json:"id,omitempty"`
	Wei     *big.Int         `json:"wei,omitempty"`
	Price   json.Number      `json:"price,omitempty"`
	Extra   any              `json:"extra,omitempty"`
	Raw     *json.RawMessage `json:"raw,omitempty"`
	Blob    []byte           `json:"blob,omitempty"`
	Address netip.Addr       `json:"address,omitzero"`
	Hidden  func()           `json:"-"`
}

func add[In, Out any](t *testing.T, s registry.Spec, fn func(context.Context, In) (Out, error)) *registry.Tool {
	t.Helper()
	r := registry.New()
	if err := registry.AddFunc(r, s, fn); err != nil {
		t.Fatal(err)
	}
	return r.Tools()[0]
}

func echo[T any](_ context.Context, in T) (T, error) { return in, nil }

// run takes the executor's steps: the schema, the check, the handler.
func run(t *testing.T, tool *registry.Tool, arguments string) (registry.Result, error) {
	args, err := tool.Input.Prepare([]byte(arguments))
	if err == nil {
		err = tool.Check(args)
	}
	if err != nil {
		return registry.Result{}, err
	}
	return tool.Handler(t.Context(), args)
}

func TestTypedArgumentsArriveWhole(t *testing.T) {
	tool := add(t, spec("order"), echo[*order])
	for given, want := range map[string]string{
		`"limit":3,"note":""`:                      "",
		`"due":"2026-01-02T03:04:05+01:00"`:        "",
		`"counts":{"a":1},"lines":[{"limit":1}]`:   "",
		`"id":9007199254740993`:                    "",
		`"wei":123456789012345678901234567890`:     "",
		`"price":0.10,"extra":[9007199254740993]`:  "",
		`"raw":{"z":1.0,"a":"<"},"blob":"AP8="`:    "",
		`"address":"192.0.2.1"`:                    "",
		`"note":null,"lines":null,"id":1`:          `"id":1`,
		`"counts":{"a":2.0},"id":1e3,"wei":"1e20"`: `"counts":{"a":2},"id":1000,"wei":100000000000000000000`,
	} {
		if want == "" {
			want = given
		}
		got, err := run(t, tool, `{"zone":"eu",`+given+`}`)
		if err != nil || got.String() != `{"zone":"eu",`+want+`}` {
			t.Errorf("%s: got %s, %v", given, got, err)
		}
	}
}

func TestTypedArgumentsAreRefusedBeforeTheRun(t *testing.T) {
	tool := add(t, spec("order"),
		func(context.Context, order) (string, error) { return "", errors.New("the tool ran") })
	for given, want := range map[string]string{
		`{}`:                                      "zone",
		`{"zone":"","Hidden":1}`:                  "Hidden",
		`{"zone":"","limit":777}`:                 "limit",
		`{"zone":"","id":77777777777777777777}`:   "id: the value does not fit",
		`{"zone":"","due":"777"}`:                 "due",
		`{"zone":"","address":"777"}`:             "format",
		`{"zone":"","counts":{"a":"777 apples"}}`: "counts",
	} {
		_, err := run(t, tool, given)
		if wantError(t, err, want); err != nil && strings.Contains(err.Error(), "777") {
			t.Errorf("%q echoes a value", err)
		}
	}
}

func TestInferredSchemaFollowsTheStruct(t *testing.T) {
	tool := add(t, spec("order"), echo[order])
	want := strings.Fields("zone limit note due counts lines id wei price extra raw blob address")
	if got := tool.Input.Shape().Names(); !slices.Equal(got, want) {
		t.Errorf("parameters = %v, want %v", got, want)
	}
	for _, text := range []string{`"description":"Where it goes."`, `"required":["zone"]`, `"format":"date-time"`} {
		if !strings.Contains(string(tool.InputSchema), text) || !strings.Contains(string(tool.OutputSchema), text) {
			t.Errorf("a schema lacks %s:\n%s\n%s", text, tool.InputSchema, tool.OutputSchema)
		}
	}
	// Stored approvals are found by the schema's bytes.
	if again := add(t, spec("order"), echo[order]); string(again.InputSchema) != string(tool.InputSchema) {
		t.Error("the schema differs from one inference to the next")
	}
}

func TestAddFuncRefusesWhatItCannotDescribe(t *testing.T) {
	type tree struct{ Children []tree }
	type quoted struct {
		ID int64 `json:"id,string"`
	}
	type nested struct {
		Paging `json:"paging"`
	}
	r := registry.New()
	wantError(t, registry.AddFunc(r, spec("a"), echo[int]), "use a struct")
	wantError(t, registry.AddFunc(r, spec("a"), echo[tree]), "cycle")
	wantError(t, registry.AddFunc(r, spec("a"), echo[struct{ C chan int }]), "chan int")
	wantError(t, registry.AddFunc(r, spec("a"), echo[quoted]), "quoted.ID")
	wantError(t, registry.AddFunc(r, spec("a"), echo[struct{ In []nested }]), "make it a named field")
	wantError(t, registry.AddFunc[order, string](r, spec("a"), nil), "add a function")
}

func TestASpecKeepsItsOwnSchemaAndCheck(t *testing.T) {
	s := spec("own")
	s.InputSchema = json.RawMessage(`{"properties":{"limit":{"type":"integer","default":7}}}`)
	s.Check = func(args schema.Arguments) error {
		if args.Values["limit"] == json.Number("13") {
			return errors.New("unlucky")
		}
		return nil
	}
	tool := add(t, s, echo[Paging])
	if got, err := run(t, tool, `{}`); err != nil || got.String() != `{"limit":7}` {
		t.Errorf("got %s, %v", got, err)
	}
	_, err := run(t, tool, `{"limit":13}`)
	wantError(t, err, "unlucky")
}

func TestTypedResults(t *testing.T) {
	for want, out := range map[string]any{
		"text <b>": "text <b>", "own": registry.Text("own"), `["<b>"]`: []string{"<b>"}, "null": nil,
	} {
		tool := add(t, spec("any"), func(context.Context, struct{}) (any, error) { return out, nil })
		if got, err := run(t, tool, `{}`); err != nil || got.String() != want || tool.OutputSchema != nil {
			t.Errorf("got %s, %v, with the schema %s; want %s", got, err, tool.OutputSchema, want)
		}
	}
	_, err := run(t, add(t, spec("bad"), func(context.Context, struct{}) (chan int, error) { return nil, nil }), `{}`)
	wantError(t, err, "encode the result")
}

func TestAHugeExponentIsNotWrittenOut(t *testing.T) {
	type input struct {
		Count int `json:"count"`
		Extra any `json:"extra"`
	}
	tools := registry.New()
	err := registry.AddFunc(tools, registry.Spec{Name: "echo", Description: "Return the input."},
		func(_ context.Context, in input) (input, error) { return in, nil })
	if err != nil {
		t.Fatal(err)
	}
	tool, _ := tools.Lookup("echo")
	args, err := tool.Input.Prepare([]byte(`{"count":2.0,"extra":1e999}`))
	if err != nil {
		t.Fatal(err)
	}
	got, err := tool.Handler(t.Context(), args)
	if want := `{"count":2,"extra":1e999}`; got.String() != want {
		t.Errorf("got %.80s, %v; want %s", got, err, want)
	}
}
