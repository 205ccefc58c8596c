package manifest_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/app/catalog"
	"github.com/mcptools/mcp-tools/internal/app/manifest"
	"github.com/mcptools/mcp-tools/internal/app/manifest/placeholder"
)

// readKey reads the value of a top-level key as a backend would.
func readKey[T any](t *testing.T, value string, read func(*manifest.Parser, *manifest.Node) T) T {
	t.Helper()
	reader := func(p *manifest.Parser, n *manifest.Node) any { return read(p, n) }
	m := manifest.Parse(write(t, "key: "+value), manifest.Syntax{Sections: map[string]manifest.Reader{"key": reader}})
	if err := m.Err(); err != nil {
		t.Fatal(err)
	}
	return m.Sections["key"].(T)
}

func TestExpansion(t *testing.T) {
	t.Setenv("TRICKY", "{{id}} ${OTHER}: [")
	t.Setenv("EMPTY", "")
	header := readKey(t, `{A: "${TRICKY}|${EMPTY:-a b}|${EMPTY}|$${KEPT}|$5|{{real}}"}`,
		func(p *manifest.Parser, n *manifest.Node) placeholder.Template {
			templates, _ := p.Templates(n, "the headers")
			return templates["A"]
		})
	equal(t, header.Names(), []string{"real"})
	equal(t, header.Parts()[0].Literal, "{{id}} ${OTHER}: [|a b||${KEPT}|$5|")
}

func TestVariablesNeedNotBeSet(t *testing.T) {
	got, err := manifest.Variables(write(t, head+`    command:
      {argv: [x, "${NOT_HERE}"], env: {A: "${UNSET_A:-1}", B: "${UNSET_B:-1}"}}
approval: {webhook: {url: "${UNSET_URL}", secret: "${UNSET_B}"}}
auth: {agents: [{name: a, token: "${UNSET_1}"}, {name: b, token: "${UNSET_2}"}]}
`), catalog.Syntax())
	if err != nil {
		t.Fatal(err)
	}
	equal(t, got, []manifest.Variable{
		{Name: "UNSET_A", Optional: true}, {Name: "UNSET_B"}, {Name: "UNSET_URL"},
	})
}

// Each case sets a variable to two values, and asks whether a part of the first
// is a secret, and whether the change moves the destination.
func TestSecretsAndDestinations(t *testing.T) {
	for _, c := range []struct {
		backend, variable, first, second, part string
		secret, moves                          bool
	}{
		{`http: {url: "${V}/x"}`, "V", "https://staging.example.com", "https://example.com", "staging", false, true},
		{`http: {url: "${AUTH_URL}/x"}`, "AUTH_URL", "https://staging.example.com", "https://example.com", "staging",
			false, true},
		{`http: {url: "http://h:${V}/x"}`, "V", "8080", "8081", "8080", false, true},
		{`http: {url: "http://u:${V}@h/x"}`, "V", "first-pw", "second-pw", "first-pw", true, false},
		{`http: {url: "${V}"}`, "V", "http://u:p%40ss@h/", "http://u:other@h/", "p@ss", true, false},
		{`http: {url: "${V}"}`, "V", "http://h/?api_key=abcd", "http://h/?api_key=efgh", "abcd", true, false},
		{`http: {url: "${V}"}`, "V", "http://h/?code=abcdefgh", "http://h/?code=ijklmnop", "abcdefgh", true, true},
		{`http: {url: "http://h/bot${BOT_TOKEN}/x"}`, "BOT_TOKEN", "abcd", "efgh", "abcd", true, false},
		{`http: {url: "http://h/{{a}}?q=${V}"}`, "V", "abcdefgh", "ijklmnop", "abcdefgh", true, true},
		{`http: {url: "${SLACK_HOOK}"}`, "SLACK_HOOK", "https://h/services/abcdefgh", "https://h/services/b",
			"abcdefgh", true, true},
		{`http: {url: x, headers: {Authorization: "Bearer ${V}"}}`, "V", "abcd", "efgh", "abcd", true, false},
		{`http: {url: x, headers: {X-Tenant: "${V}"}}`, "V", "tenant-one", "tenant-two", "tenant-one", true, true},
		{`http: {url: "${V}/?key=name"}`, "V", "http://a", "http://b", "name", false, true},
		{`http: {url: "${V}"}`, "V", "http://admin:admin@a", "http://admin:admin@b", "admin", false, true},
		{`http: {url: x, query: {v: "${V}"}}`, "V", "1", "2", "1", false, true},
		{`command: {argv: [x], env: {PGPASSWORD: "${V}"}}`, "V", "abcd", "efgh", "abcd", true, false},
		{`command: {argv: [x], env: {PGPASSWORD: "${V}"}}`, "V", "postgres", "efgh", "postgres", false, false},
		{`command: {argv: [x], env: {STAGE: "${V}"}}`, "V", "production", "staging", "production", false, true},
		{`command: {argv: [x], env: {A: "${V}"}}`, "V", "a1b2c3d4e5f6", "f6e5d4c3b2a1", "a1b2c3d4e5f6", true, true},
		{`command: {argv: [x], env: {DB: "${V}"}}`, "V", "host=h password=abcd", "host=h password=efgh", "abcd", true,
			false},
	} {
		load := func(value string) (secrets []string, destination string) {
			t.Setenv(c.variable, value)
			m := mustParse(t, head+"    "+c.backend)
			tool := m.Tools[0]
			runner := tool.Backend.(backend.Declaration).Runner(&backend.Host{Manifest: m}, tool)
			return m.Secrets, strings.ReplaceAll(runner.Destination, m.Dir, "")
		}
		secrets, first := load(c.first)
		_, second := load(c.second)
		secret := slices.ContainsFunc(secrets, func(s string) bool { return strings.Contains(s, c.part) })
		if secret != c.secret || (first != second) != c.moves || c.secret && strings.Contains(first, c.part) {
			t.Errorf("%s with %s: secrets %q, destinations\n%s\n%s", c.backend, c.first, secrets, first, second)
		}
	}
}

func TestMistakesHoldNoSecret(t *testing.T) {
	err := parse(t, "auth: {agents: [{name: a, token: very-secret}]}\nschemas: very-secret").Err()
	if err == nil || strings.Contains(err.Error(), "very-secret") {
		t.Errorf("got %v", err)
	}
}

func TestVariablesFitTheirPlaceInAURL(t *testing.T) {
	t.Setenv("BASE", "https://example.com/v1/\r\n")
	t.Setenv("KEY", "a+b&c%3D")
	url := readKey(t, `"${BASE}/mcp?key=${KEY}&next=1"`, func(p *manifest.Parser, n *manifest.Node) string {
		return p.WebURL(n, manifest.InURL).Value
	})
	equal(t, url, "https://example.com/v1/mcp?key=a%2Bb%26c%3D&next=1")
}
