package openapi_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mcptools/mcp-tools/internal/testkit/backendtest"
	"github.com/mcptools/mcp-tools/registry"
)

const asJSON = " | Content-Type: application/json | "

func TestParametersAreSentInTheirStyles(t *testing.T) {
	expectCalls(t, echoed(t, testdata(t, "desk.yaml"), ""), []exchange{
		{"listTickets", `{}`, "GET /base/tickets"},
		{"listTickets", `{"limit":null}`, "GET /base/tickets"},
		{"listTickets", `{"limit":1e2}`, "GET /base/tickets?limit=100"},
		{"listTickets", `{"tag":["a&b","c"],"ids":[1,2]}`, "GET /base/tickets?ids=1,2&tag=a%26b&tag=c"},
		{"listTickets", `{"states":["a","b"],"words":["c","d"]}`, "GET /base/tickets?states=a%7Cb&words=c%20d"},
		{"listTickets", `{"states":["a|b"]}`, `invalid: states: no item may contain "|"...`},
		{"listTickets", `{"opened":{"after":1,"before":2}}`,
			"GET /base/tickets?opened%5Bafter%5D=1&opened%5Bbefore%5D=2"},
		{"listTickets", `{"where":{"team":"a"}}`, "GET /base/tickets?where=%7B%22team%22%3A%22a%22%7D"},
		{"listTickets", `{"X-Language":"de","theme":"a; admin=1"}`,
			"GET /base/tickets | Cookie: theme=a%3B%20admin%3D1 | X-Language: de"},
		{"getTicket", `{"id":"7","view":"full","id_query":8}`, "GET /base/tickets/7?id=8&view=full"},
		{"delete_tickets_id", `{"id":"7","view":"short"}`, "DELETE /base/tickets/7?view=short"},
	})
	expectCalls(t, echoed(t, withPaths(`"/a/{x}/{y}/{z}.json?beta=true#again": {get: {operationId: a, parameters: [
		{name: x, in: path, style: label, explode: true, schema: {type: array}},
		{name: y, in: path, style: matrix, schema: {type: array}},
		{name: gone, in: path, schema: {type: string}},
		{name: q, in: query, schema: {type: object, additionalProperties: true}}]}}`), "query: {key: k}"), []exchange{
		{"a", `{"x":[1,2],"y":[3,4],"z":"n","q":{"a":1}}`, "GET /base/a/.1.2/;y=3,4/n.json?beta=true&key=k&a=1"},
		{"a", `{"x":[1],"y":[3],"z":"n","q":{"KEY":"mine"}}`, "invalid: q: must not have a key that is the name..."},
	})
}

func TestBodiesAreSentAsDeclared(t *testing.T) {
	const patch = "PATCH /base/tickets/7 | Content-Type: application/merge-patch+json | "
	const form = "POST /base/charges | Content-Type: application/x-www-form-urlencoded | "
	expectCalls(t, echoed(t, testdata(t, "desk.yaml"), ""), []exchange{
		{"createTicket", `{"title":"a"}`, "POST /base/tickets" + asJSON + `{"title":"a"}`},
		{"createTicket", `{}`, "invalid: title: ..."},
		{"createTicket", `{"title":"a","id":1}`, "invalid: id: ..."},
		{"createTicket", `{"title":"a","copy":{"title":"b"}}`, `...{"copy":{"title":"b"},"title":"a"}`},
		{"createTicket", `{"title":"a","copy":{}}`, "invalid: copy.title: ..."},
		{"editTicket", `{"id":"7","owner":null,"title":null}`, patch + `{"owner":null}`},
		{"editTicket", `{"id":"7","parent":{"parent":{"title":"c"}}}`, patch + `{"parent":{"parent":{"title":"c"}}}`},
		{"teams_rename", `{"name":"old","body":{"name":"new"}}`, "PUT /base/teams/old" + asJSON + `{"name":"new"}`},
		{"teams_rename", `{"name":"old"}`, "invalid: body: ..."},
		{"setLabels", `{"body":["a"]}`, "PUT /base/labels" + asJSON + `["a"]`},
		{"refund", `{"tenant":1,"body":{"order":"o"}}`, "POST /base/refunds?tenant=1" + asJSON + `{"order":"o"}`},
		{"charge", `{"amount":5.0,"codes":["a","b&c"],"lines":[{"sku":"x"}]}`,
			form + "amount=5&codes=a&codes=b%26c&lines%5B0%5D%5Bsku%5D=x"},
		{"addNote", `{"body":"a \"b\""}`, `POST /base/notes | Content-Type: text/plain | a "b"`},
		{"putLogo", `{"body":{"base64":"UE5H"}}`, "PUT /base/files | Content-Type: image/png | PNG"},
		{"upload", `{"file":{"filename":"a\".txt","text":"hi"},"note":"n"}`, "POST /base/files | Content-Type: " +
			`multipart/form-data; boundary=...name="note"` + "\r\n\r\nn\r\n..." + `name="file"; filename="a\".txt"` +
			"\r\nContent-Type: application/octet-stream\r\n\r\nhi\r\n..."},
	})
}

func TestSwaggerIsReadToo(t *testing.T) {
	expectCalls(t, echoed(t, testdata(t, "depot.json"), ""), []exchange{
		{"find", `{"ids":[1,2],"city":["a","b"]}`, "GET /base/parcels?city=a&city=b&ids=1,2"},
		{"send", `{"grams":5,"note":null}`, "POST /base/parcels" + asJSON + `{"grams":5,"note":null}`},
		{"print", `{"text":"a b"}`, "POST /base/labels | Content-Type: application/x-www-form-urlencoded | text=a%20b"},
		{"scan", `{"photo":{"text":"x"}}`, `PUT /base/labels | Content-Type: multipart/form-data...filename="file"...`},
	})
}

func TestAnArgumentStaysInItsPlace(t *testing.T) {
	const strays = "invalid: id: would make the URL's path lead to something other than this operation"
	expectCalls(t, echoed(t, testdata(t, "desk.yaml"), "exclude: getSecrets"), []exchange{
		{"getTicket", `{"id":"a/b?c#d@e"}`, "GET /base/tickets/a%2Fb%3Fc%23d%40e"},
		{"getTicket", `{"id":".."}`, "invalid: id: must not be empty or only dots..."},
		{"getTicket", `{"id":"../admin"}`, strays},
		{"getTicket", `{"id":"..;"}`, strays},
		{"getTicket", `{"id":"7/secrets"}`, strays},
		{"getTicket", `{"id":"7//secrets/"}`, strays},
		{"getTicket", `{"id":"open"}`, strays},
		{"getTicket", `{"id":"/"}`, strays},
		{"listTickets", `{"X-Language":"a\r\nX-Admin: 1"}`, "invalid: X-Language: must not contain a line break..."},
		{"listTickets", `{"Authorization":"mine"}`, "invalid: Authorization: ..."},
		{"listTickets", `{"X-HTTP-Method-Override":"DELETE"}`, "invalid: X-HTTP-Method-Override: ..."},
		{"listTickets", `{"api_key":"mine"}`, "invalid: api_key: ..."},
		{"upload", `{"file":"/etc/hostname"}`, "invalid: file: ..."},
		{"upload", `{"file":{"filename":"a.txt"}}`, "invalid: file: give the file's content as either text or base64"},
		{"upload", `{"file":{"filename":"../a","text":""}}`, "invalid: file: the file's name must have no folder..."},
		{"upload", `{"file":{"content_type":"a/b\r\nX: y","text":""}}`, "invalid: file: the file's type must be..."},
		{"upload", `{"file":{"base64":"?"}}`, "invalid: file: the file's content is not valid base64"},
	})
}

func TestFixedValuesAreSentAndHidden(t *testing.T) {
	t.Setenv("TENANT", "42")
	set := echoed(t, testdata(t, "desk.yaml"), `fixed: {tenant: "${TENANT}", x-language: fr, owner: null}`)
	expectCalls(t, set, []exchange{
		{"listTickets", `{}`, "GET /base/tickets | X-Language: fr"},
		{"createTicket", `{"title":"a"}`, "POST /base/tickets" + asJSON + `{"title":"a","tenant":42}`},
		{"createTicket", `{"title":"a","tenant":1}`, "invalid: tenant: ..."},
		{"createTicket", `{"title":"a","owner":"me"}`, "invalid: owner: ..."},
		{"teams_rename", `{"name":"a","body":{"name":"b"}}`, `...{"name":"b","tenant":42}`},
		{"refund", `{"body":{"line":1}}`, "POST /base/refunds?tenant=42" + asJSON + `{"line":1,"tenant":42}`},
		{"refund", `{"body":{"line":1,"tenant":1}}`, "invalid: ..."},
	})
	for _, name := range []string{"createTicket", "teams_rename", "refund"} {
		if listed := lookup(t, set, name).Input.Listed(); strings.Contains(string(listed), "tenant") {
			t.Errorf("%s shows what is fixed: %s", name, listed)
		}
	}

	free := withPaths(`/a: {post: {operationId: a, parameters: [{name: tenant, in: query}],
		requestBody: {content: {application/json: {schema: {type: object}}}}}}`)
	expectCalls(t, echoed(t, free, "fixed: {tenant: acme}"), []exchange{
		{"a", `{"body":{"x":1}}`, "POST /base/a?tenant=acme" + asJSON + `{"x":1}`},
		{"a", `{"body":{"tenant":"other"}}`, "invalid: tenant: is set by this tool; leave it out"},
	})
}

func TestHeadersAndQueryGoWithEveryOperation(t *testing.T) {
	set := echoed(t, testdata(t, "desk.yaml"),
		`headers: {x-language: nl, X-Agent: "{{call.caller}}"}, query: {api_key: k}`)
	expectCalls(t, set, []exchange{
		{"listTickets", `{}`, "GET /base/tickets?api_key=k | X-Language: nl | X-Agent: desk/1"},
		{"listTickets", `{"X-Language":"de"}`, "invalid: X-Language: ..."},
	})
}

func TestOAuthSuppliesAMaskedToken(t *testing.T) {
	var fetches atomic.Int32
	tokens := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		fetches.Add(1)
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"access_token":"fetched-token","token_type":"bearer"}`)
	})
	set := echoed(t, testdata(t, "desk.yaml"),
		"oauth2: {token_url: '"+tokens+"', client_id: desk, client_secret: a-long-secret}")
	tool := lookup(t, set, "openTickets")
	tool.Effect(registry.Call{Arguments: backendtest.Arguments(t, `{}`)})
	if fetches.Load() != 0 {
		t.Error("a token was fetched before any call ran")
	}
	expectCalls(t, set, []exchange{
		{"openTickets", `{}`, "GET /base/tickets/open | Authorization: Bearer [redacted]"},
		{"listTickets", `{}`, "GET /base/tickets | Authorization: Bearer [redacted]"},
	})
	if fetches.Load() != 1 {
		t.Errorf("%d tokens were fetched", fetches.Load())
	}
}

func TestTheModelLearnsWhereMoreIs(t *testing.T) {
	api := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Set-Cookie", "session=1")
		switch r.URL.Path {
		case "/tickets/paged":
			w.Header().Set("Link", `</tickets?page=2>; rel="next"`)
			w.Header().Set("X-Total-Count", "31")
		case "/tickets/last":
			w.Header().Set("Link", `</tickets?next=1>; rel="prev"`)
		case "/tickets/elsewhere":
			http.Redirect(w, r, "https://files.example/7", http.StatusFound)
			return
		case "/tickets":
			w.Header().Set("Location", "/tickets/8")
			w.WriteHeader(http.StatusCreated)
		}
		fmt.Fprintf(w, "[%q]", r.Header.Get("Accept"))
	})
	set := mustOpen(t, "openapi: a.yaml, url: '"+api+"'", map[string]string{"a.yaml": testdata(t, "desk.yaml")})
	const body = `["application/json"]`
	expectCalls(t, set, []exchange{
		{"getTicket", `{"id":"last"}`, body},
		{"getTicket", `{"id":"paged"}`,
			`{"status":200,"headers":{"Link":"</tickets?page=2>; rel=\"next\"","X-Total-Count":"31"},` +
				`"body":` + body + `}`},
		{"getTicket", `{"id":"elsewhere"}`,
			`{"status":302,"headers":{"Location":"https://files.example/7"},"body":""}`},
		{"createTicket", `{"title":"a"}`, `{"status":201,"headers":{"Location":"/tickets/8"},"body":` + body + `}`},
	})
}

func TestReviewersSeeTheRequest(t *testing.T) {
	t.Setenv("DESK_KEY", "a-long-api-key")
	set := echoed(t, testdata(t, "desk.yaml"), `query: {api_key: "${DESK_KEY}"}, fixed: {note: checked}`)
	arguments := backendtest.Arguments(t, `{"file":{"filename":"a.png","base64":"AAEC"}}`)
	backendtest.Expect(t, lookup(t, set, "upload").Effect(registry.Call{Arguments: arguments}),
		"POST http://.../base/files?api_key=[redacted]\n...\n\nchecked\n...filename=\"a.png\"\n"+
			"...\n\n[3 bytes of binary data]\n--...--")
}

func TestAFormWithNoFieldStillHasItsType(t *testing.T) {
	set := echoed(t, withPaths(`/a: {post: {requestBody: {content: {application/x-www-form-urlencoded:
		{schema: {properties: {name: {type: string}}}}}}}}`), "")
	expectCalls(t, set, []exchange{{"post_a", `{}`, "POST /base/a | Content-Type: application/x-www-form-urlencoded"}})
}

func TestNoArgumentDropsOrDoublesWhatTheManifestSets(t *testing.T) {
	const asBody = `requestBody: {content: {application/json: {schema: `
	set := echoed(t, withPaths(`
		/purge: {post: {operationId: purge, parameters: [{name: id, in: query}],
			`+asBody+`{properties: {id: {type: string}, tenant: {type: string}}}}}}}},
		/bulk: {post: {operationId: bulk, `+asBody+`{type: array, items: {type: object}}}}}}},
		/free: {post: {operationId: free, `+asBody+`{type: object}}}}}},
		/find: {get: {operationId: find, parameters: [{name: filter, in: query, schema: {type: object}},
			{name: session, in: cookie}]}},
		/t/all: {delete: {operationId: all}},
		'/t/{id}': {delete: {operationId: one}}`), "fixed: {tenant: acme}, headers: {Cookie: a=1; session=ours}")
	const refused = "invalid: tenant: is set by this tool; leave it out"
	expectCalls(t, set, []exchange{
		{"purge", `{"id":"1"}`, `...{"tenant":"acme"}`},
		{"bulk", `{"body":[{},{"tenant":"other"}]}`, refused},
		{"free", `{"body":{"tenant":"other"}}`, refused},
		{"find", `{"filter":{"tenant":"other"}}`, refused},
		{"find", `{"session":"theirs"}`, "invalid: session: unknown key..."},
		{"one", `{"id":"ALL"}`, "invalid: ..."},
	})
}
