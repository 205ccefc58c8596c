package openapi_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/mcptools/mcp-tools/internal/app/catalog"
	"github.com/mcptools/mcp-tools/internal/testkit/backendtest"
	"github.com/mcptools/mcp-tools/registry"
)

func TestReadsAreFreeAndWritesAsk(t *testing.T) {
	for keys, want := range map[string]string{
		"":               "createTicket delete_tickets_id",
		"confirm: true":  "listTickets createTicket delete_tickets_id",
		"confirm: false": "",
	} {
		set := echoed(t, testdata(t, "desk.yaml"), `include: ["tag:tick*", "delete*"], retries: 2, `+keys)
		var asking []string
		for _, tool := range set.Registry.Tools() {
			always, _ := set.Asks(tool.Name)
			if always {
				asking = append(asking, tool.Name)
			}
			if isRetried := tool.Retries > 0; isRetried != (tool.Name == "listTickets" && !always) {
				t.Errorf("with %q, %s has %d retries", keys, tool.Name, tool.Retries)
			}
		}
		backendtest.Expect(t, strings.Join(asking, " "), want)
	}
}

func TestNamesAreLegalDistinctAndStable(t *testing.T) {
	long := strings.Repeat("x", 70)
	document := withPaths(`/a: {get: {operationId: same}, put: {operationId: same}, post: {operationId: ` + long + `}},
		"/b/{id}.json": {get: {}, put: {operationId: "pets.v1/list all"}}`)
	all := names(echoed(t, document, "prefix: d_"))
	backendtest.Expect(t, all, "d_same_... d_same_... d_xxx..._... d_get_b_id_json d_pets_v1_list_all")
	if some := names(echoed(t, document, "prefix: d_, include: same")); !strings.HasPrefix(all, some+" ") {
		t.Errorf("the names %s became %s", all, some)
	}
}

func TestDescriptions(t *testing.T) {
	set := echoed(t, testdata(t, "desk.yaml"), "")
	backendtest.Expect(t, lookup(t, set, "listTickets").Description, "List tickets\n\nNewest first.")
	backendtest.Expect(t, string(lookup(t, set, "listTickets").InputSchema), `...How many.\nDefault: 20."...`)
	backendtest.Expect(t, lookup(t, set, "delete_tickets_id").Description, "Deprecated. DELETE /tickets/{id}")
	if reasons := lookup(t, set, "listTickets").Input.Unlistable(); reasons != nil {
		t.Errorf("a parameter's null is not the same as its absence: %q", reasons)
	}
	wordy := echoed(t, withPaths(`/a: {get: {summary: `+strings.Repeat("é", 2000)+`}}`), "")
	if length := utf8.RuneCountInString(lookup(t, wordy, "get_a").Description); length != 1024 {
		t.Errorf("the description has %d characters", length)
	}
}

func TestAnOperationThatCannotBeServedCostsNoOther(t *testing.T) {
	document := withPaths(`
		/ok: {get: {}, trace: {}},
		/lost: {get: {parameters: [{$ref: "#/nothing"}]}},
		/missing: {$ref: "missing.yaml"},
		/nowhere: {get: {parameters: [{name: a}]}},
		/styled: {get: {parameters: [{name: a, in: query, style: fancy}]}},
		"@evil.example/a": {get: {}},
		/a/../../admin: {get: {}},
		/circle: {post: {requestBody: {content: {application/json: {schema: {$ref: "#/x"}}}}}},
		/mixed: {post: {requestBody: {content: {multipart/mixed: {}}}}},
		/typed: {get: {parameters: [{name: n, in: query, schema: {type: integer}}]}}`) +
		`x: {type: array, anyOf: [{$ref: "#/x"}]}`
	set := echoed(t, document, "fixed: {n: many}")
	backendtest.Expect(t, names(set), "get_ok")
	backendtest.Expect(t, strings.Join(set.Warnings, "\n"), strings.Join([]string{
		"...the path /missing is left out: api.yaml:5 refers to missing.yaml: there is no such file",
		"...trace_ok (TRACE /ok) is left out: the method TRACE is not supported",
		`...get_lost (GET /lost) is left out: api.yaml:4: the reference "#/nothing" points to nothing`,
		"...(GET /nowhere) is left out: api.yaml:6: a parameter needs...",
		`...(GET /styled) is left out: api.yaml:7: the style "fancy" is unknown`,
		"...(GET @evil.example/a) is left out: a path begins with /...",
		"...(GET /a/../../admin) is left out: a path begins with /...",
		"...(POST /circle) is left out: api.yaml:10: ...refers to itself without end...",
		"...(POST /mixed) is left out: a body of type multipart/mixed cannot be sent",
		"...(GET /typed) is left out: `fixed` does not fit it: ...",
	}, "\n"))
	if chosen := echoed(t, document, "include: get_ok"); len(chosen.Warnings) != 1 {
		t.Errorf("operations that were not chosen were resolved: %q", chosen.Warnings)
	}
}

func TestOdditiesOfRealSchemas(t *testing.T) {
	set := echoed(t, withPaths(`/a: {post: {operationId: a, requestBody: {content: {"*/*": {schema: {
		oneOf: [{required: [empty]}, {required: [listed]}],
		properties: {
			empty: {type: integer, enum: []},
			listed: {type: array, items: [{type: string}, {type: integer}]},
			odd: {type: string, pattern: "(["},
			pet: {discriminator: {propertyName: kind}, properties: {kind: {type: string}}}}}}}}}}`), "")
	expectCalls(t, set, []exchange{
		{"a", `{"empty":3,"odd":"x"}`, "POST /base/a" + asJSON + `{"empty":3,"odd":"x"}`},
		{"a", `{"listed":[1,"b",2],"pet":{"kind":"cat","lives":9}}`, `...{"kind":"cat","lives":9}}`},
		{"a", `{"odd":"x"}`, "invalid: ..."},
	})
	backendtest.Expect(t, strings.Join(set.Warnings, "\n"), "...api.yaml:7: this `pattern` is not checked here...")
}

func TestMistakesInTheEntry(t *testing.T) {
	for keys, want := range map[string]string{
		"fixed: {tennant: 1}":   `...no chosen operation has ... named "tennant"; did you mean "tenant"?`,
		"include: [getSecret]":  `...include "getSecret" matches no tool; did you mean "getSecrets"?`,
		"exclude: [getSecret]":  `...exclude "getSecret" matches no tool; did you mean "getSecrets"?`,
		`headers: {A: "{{a}}"}`: "...this is sent with every operation, so it can hold no argument...",
		"url: desk.example":     "...expected a URL that begins with https:// or http://",
	} {
		_, err := open(t, "openapi: a.yaml, "+keys, map[string]string{"a.yaml": testdata(t, "desk.yaml")})
		backendtest.Expect(t, fmt.Sprint(err), want)
	}
}

func TestTheDocumentSaysWhereTheAPIIs(t *testing.T) {
	address := func(set *catalog.Set, tool string) string {
		effect := lookup(t, set, tool).Effect(registry.Call{Arguments: backendtest.Arguments(t, `{}`)})
		first, _, _ := strings.Cut(effect, "\n")
		return first
	}
	own := "servers: [{url: 'https://a.example'}]\n" + withPaths(`/a: {get: {servers: [{url: "https://b.example/v"}]}}`)
	files := map[string]string{"desk": testdata(t, "desk.yaml"), "depot": testdata(t, "depot.json"), "own": own}
	for _, c := range []struct{ keys, tool, want string }{
		{"openapi: desk", "listTickets", "GET https://eu.desk.example/v2/tickets"},
		{"openapi: depot", "find", "GET https://depot.example/api/parcels"},
		{"openapi: own", "get_a", "GET https://b.example/v/a"},
		{"openapi: own, url: 'https://mine.example/x?v=1'", "get_a", "GET https://mine.example/x/a?v=1"},
	} {
		backendtest.Expect(t, address(mustOpen(t, c.keys, files), c.tool), c.want)
	}

	home := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, withPaths(`/a: {get: {}}, /b: {get: {servers: [{url: v3}]}}`))
	})
	fetched := mustOpen(t, "openapi: '"+home+"/docs/openapi.json?v=1'", nil)
	backendtest.Expect(t, address(fetched, "get_a"), "GET "+home+"/a")
	backendtest.Expect(t, address(fetched, "get_b"), "GET "+home+"/docs/v3/b")

	_, err := open(t, "openapi: a.yaml", map[string]string{"a.yaml": withPaths(`/a: {get: {}}`)})
	backendtest.Expect(t, fmt.Sprint(err), "...a.yaml:2: the document does not say where the API is; set `url`...")
}

func TestAnApprovalIsForOneDestination(t *testing.T) {
	destination := func(in, keys string) string {
		document := withPaths(`/a: {put: {parameters: [{name: t, in: query}, {name: x, in: ` + in + `}]}}`)
		return lookup(t, mustOpen(t, "openapi: a, "+keys, map[string]string{"a": document}), "put_a").Destination
	}
	const keys = `headers: {Authorization: "Bearer ${TOKEN}"}, url: 'https://a.example'`
	t.Setenv("TOKEN", "the-first-token")
	first := destination("query", keys)
	t.Setenv("TOKEN", "the-second-token")
	backendtest.Expect(t, destination("query", keys), first)
	for _, other := range []string{
		destination("header", keys),
		destination("query", keys+", fixed: {t: 1}"),
		destination("query", strings.Replace(keys, "a.example", "b.example", 1)),
	} {
		if other == first {
			t.Errorf("another request has the same destination: %s", other)
		}
	}
}
