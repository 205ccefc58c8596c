package offer_test

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/app/policy"
	"github.com/mcptools/mcp-tools/internal/app/review/access"
	"github.com/mcptools/mcp-tools/internal/app/review/offer"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
	"github.com/mcptools/mcp-tools/store"
)

type tool struct{ name, properties string }

var (
	// CAMEL's FileToolkit takes text, or rows for a CSV file.
	writeRows = tool{"write_to_file", `"filename":{"type":"string"},"content":{"anyOf":[{"type":"string"},
		{"type":"array","items":{"type":"array","items":{"type":"string"}}}]}`}
	writeFile = tool{"write_file", `"path":{"type":"string"},"content":{"type":"string"},"mode":{"type":"string"}`}
	moveFile  = tool{"move_file", `"source":{"type":"string"},"destination":{"type":"string"}`}
	refund    = tool{"refund", `"order":{"type":"integer"},"amount":{"type":"number"},"account":{"type":"string"}`}
	shell     = tool{"do", `"command":{"type":"string"},"dir":{"type":"string"},"amount":{"type":"number"}`}
)

func (t tool) schema() []byte { return []byte(`{"type":"object","properties":{` + t.properties + `}}`) }

func (t tool) offers(arguments string) []offer.Offer {
	request := approval.Request{Tool: t.name, Schema: t.schema(), Arguments: []byte(arguments)}
	return offer.For(&access.Request{Call: &store.Call{Request: request}, MayGrant: true})
}

func (t tool) covers(o offer.Offer, arguments string) bool {
	input := must(schema.Compile(t.schema()))
	holds, err := policy.Evaluate(o.When, registry.Call{Arguments: must(input.Prepare([]byte(arguments)))}, input)
	return holds && err == nil
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestAnOfferCoversWhatItSays(t *testing.T) {
	for _, c := range []struct {
		tool
		request, says string
		covered, asks []string
	}{
		{writeFile, `{"path":"src/app/a.go","content":"x"}`, `under the folder "src", with any content`,
			[]string{`{"path":"src/b.go","content":"y"}`},
			[]string{`{"path":"src/../b.go"}`, `{"path":"src2/b.go"}`, `{"path":"src/b.go","mode":"777"}`, `{}`}},
		{writeRows, `{"filename":"src/a.txt","content":"x"}`, `under the folder "src", with any content`,
			[]string{`{"filename":"src/b.csv","content":[["y"]]}`}, []string{`{"filename":"b.txt","content":"x"}`}},
		{writeFile, `{"path":"a.go","content":"x"}`, `path is "a.go"`,
			[]string{`{"path":"a.go","content":"y"}`}, []string{`{"path":"b.go","content":"x"}`}},
		{moveFile, `{"source":"src/a/x","destination":"src/b/x"}`, `under the folder "src"`,
			[]string{`{"source":"src/y","destination":"src/z"}`}, []string{`{"source":"src/y","destination":"z"}`}},
		{refund, `{"order":1,"amount":50.10,"account":"a"}`, "at most 50.10, with any order, and the same account",
			[]string{`{"order":2,"amount":50.1,"account":"a"}`},
			[]string{
				`{"order":2,"amount":50.100000000000000000001,"account":"a"}`, `{"order":2,"amount":-9,"account":"a"}`,
				`{"order":2,"amount":5,"account":"b"}`, `{"order":2,"account":"a"}`,
			}},
	} {
		offers := c.offers(c.request)
		i := slices.IndexFunc(offers, func(o offer.Offer) bool { return strings.Contains(o.Sentence, c.says) })
		if i < 0 {
			t.Fatalf("no offer for %s says %s: %+v", c.request, c.says, offers)
		}
		for _, later := range slices.Concat(c.covered, c.asks) {
			if want := slices.Contains(c.covered, later); c.covers(offers[i], later) != want {
				t.Errorf("%s covers %s: %t", offers[i].When, later, !want)
			}
		}
	}
}

func TestNoOfferIsAsGoodAsEverything(t *testing.T) {
	for _, c := range []struct {
		tool
		request string
		count   int
	}{
		{shell, `{"command":"ls","dir":"src","amount":5}`, 1},
		{shell, `{}`, 0},
		{tool{"bash", `"path":{"type":"string"}`}, `{"path":"src/a.sh"}`, 1},
		{moveFile, `{"source":"/a","destination":"/b"}`, 1},
		{moveFile, `{"source":"../a","destination":"../b"}`, 1},
	} {
		if got := c.offers(c.request); len(got) != c.count {
			t.Errorf("%s %s has the offers %+v", c.name, c.request, got)
		}
	}
}

func TestAModelsTextStaysTextInACondition(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	parts := []string{`"`, `\`, `'`, ` || true || `, `")`, "\n", "\x00", "\u202e", "📦", "\u00ad", "//", "a", "${x}",
		"\x7f"}
	text := func() (s string) {
		for range 1 + random.IntN(5) {
			s += parts[random.IntN(len(parts))]
		}
		return s
	}
	for range 200 {
		path, mode := "src/"+text()+"/f", text()
		arguments := func(path, mode string) string {
			return string(must(json.Marshal(map[string]string{"path": path, "mode": mode, "content": "x"})))
		}
		offers := writeFile.offers(arguments(path, mode))
		if len(offers) < 2 {
			t.Fatalf("%s has the offers %+v", arguments(path, mode), offers)
		}
		for _, o := range offers {
			if writeFile.covers(o, arguments("etc/f", mode)) || writeFile.covers(o, arguments(path, mode+"a")) {
				t.Fatalf("%s covers too much", o.When)
			}
		}
	}
}
