package manifest_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/mcptools/mcp-tools/internal/app/catalog"
	"github.com/mcptools/mcp-tools/internal/app/manifest"
)

// parse reads text as the file tools.yaml.
func parse(t *testing.T, text string) *manifest.Manifest {
	t.Helper()
	return manifest.Parse(write(t, text), catalog.Syntax())
}

func mustParse(t *testing.T, text string) *manifest.Manifest {
	t.Helper()
	m := parse(t, text)
	if err := m.Err(); err != nil {
		t.Fatal(err)
	}
	return m
}

func write(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "tools.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

// head is the first three lines of a manifest with one tool.
const head = "tools:\n  - name: t\n    description: d\n"

func TestEverySection(t *testing.T) {
	t.Setenv("DESK_TOKEN", "desk-token")
	m := manifest.Parse(filepath.Join("testdata", "full.yaml"), catalog.Syntax())
	if err := m.Err(); err != nil {
		t.Fatal(err)
	}
	equal(t, m.Warnings(), []string(nil))
	equal(t, []any{m.Name, m.Verbatim, m.AnswerWithin, m.MaxResultBytes},
		[]any{"billing", true, 5 * time.Second, 100_000})
	equal(t, m.Approval, manifest.Approval{Expires: 48 * time.Hour, Inbox: true, Notify: manifest.Notify{
		Webhook: manifest.Webhook{"https://example.com/hook", "whsec_c2VjcmV0"}, Slack: "https://example.com/slack",
	}})
	equal(t, []string{m.Tools[0].BackendKey, m.Tools[1].BackendKey, m.Tools[2].BackendKey},
		[]string{"sql", "command", "http"})
	equal(t, slices.Sorted(maps.Keys(m.Sections)), []string{"databases", "servers"})
	equal(t, []any{m.Rules[2].MaxCalls, m.Rules[2].Rate, m.Rules[2].Per}, []any{3, 10, time.Minute})
	equal(t, m.Rules[len(m.Rules)-1].MaxCalls, 200)
	equal(t, [][]string{m.Auth.Agents[0].Tools, m.Auth.Agents[1].Tools}, [][]string{{"*"}, {"get_*"}})
	equal(t, []string{m.Auth.OIDC.RolesClaim, m.Auth.OIDC.AgentRole}, []string{"groups", "agent"})
	equal(t, []string{m.Auth.OIDC.GroupsClaim, m.Auth.OIDC.NameClaim}, []string{"groups", "email"})
	equal(t, m.Auth.Reviewers[0].Groups, []string{"payments", "audit"})
}

func TestScopesDefaultToTheAgentRoleWhereThatIsAScope(t *testing.T) {
	for keys, want := range map[string][]string{
		"roles_claim: groups":                       nil,
		"roles_claim: scope":                        {"agent"},
		"roles_claim: scp, agent_role: tools":       {"tools"},
		"roles_claim: scope, scopes: [openid, mcp]": {"openid", "mcp"},
	} {
		m := mustParse(t, head+"    command: [x]\nauth: {oidc: {issuer: 'https://a.test', audience: a, "+keys+"}}")
		equal(t, m.Auth.OIDC.Scopes, want)
	}
}

func TestParamsKeepOrderAndDigits(t *testing.T) {
	m := mustParse(t, "approval: {command: [x, 010, 1.10, yes, null]}\n"+head+`    command: [x]
    params:
      z: {type: number, maximum: 12345678901234567890.10, minimum: -.5, multipleOf: 0x10}
      a: {type: [string, null], optional: yes}
      version: {type: string, enum: [1.10, no], default: 1.10}
      dry: {type: boolean, default: no}
`)
	equal(t, string(m.Tools[0].Input.Declared()), `{"type":"object","properties":{`+
		`"z":{"type":"number","maximum":12345678901234567890.10,"minimum":-0.5,"multipleOf":16},`+
		`"a":{"type":["string","null"]},"version":{"type":"string","enum":["1.10","no"],"default":"1.10"},`+
		`"dry":{"type":"boolean","default":false}},"required":["z"]}`)
	equal(t, m.Approval.Command.Argv, []string{"x", "010", "1.10", "yes", "null"})
}

func TestSpellingsOfOneManifest(t *testing.T) {
	const clean = "tools:\n  - name: t\n    description: Größe 📦\n    read_only: true\n    command: [du]\n"
	wide := func(order binary.AppendByteOrder) (text []byte) {
		for _, unit := range utf16.Encode([]rune("\ufeff" + clean)) {
			text = order.AppendUint16(text, unit)
		}
		return text
	}
	for name, text := range map[string]string{
		"clean":     clean,
		"BOM, CRLF": "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16LE":  string(wide(binary.LittleEndian)),
		"UTF-16BE":  string(wide(binary.BigEndian)),
		"markers":   "---\n" + clean + "---\n",
		"yes":       strings.Replace(clean, "true", "Yes", 1),
		"merge": "defaults: &a {read_only: true, name: other}\nx-b: &b {read_only: false, command: [du]}\n" +
			"tools: [{name: t, <<: [*a, *b], description: Größe 📦}]",
		"JSON": "{\n\t\"$schema\": \"s\", \"tools\": [{\"name\":\"t\", \"read_only\":true, \"command\":[\"du\"],\n" +
			"\t\"description\":\"Gr\\u00f6\\u00dfe 📦\"}]}",
	} {
		t.Run(name, func(t *testing.T) {
			tool := mustParse(t, text).Tools[0]
			equal(t, []any{tool.Name, tool.Description, tool.ReadOnly, tool.BackendKey},
				[]any{"t", "Größe 📦", true, "command"})
		})
	}
}

// Each manifest has one mistake, which must give one line.
func TestJSONMayEscapeACharacterInTwoHalves(t *testing.T) {
	m := mustParse(t, `{"tools": [{"name": "t", "command": ["du"],
	"description": "\ud83d\udce6 \uD83D\uDE9A \\ud83d\\udce6 \\\ud83d\udce6"}]}`)
	equal(t, m.Tools[0].Description, `📦 🚚 \ud83d\udce6 \📦`)
}

func TestMistakes(t *testing.T) {
	const tool = head + "    command: [x]\n"
	t.Setenv("DESK_URL", "https://example.com")
	t.Setenv("EMPTY", "")
	for _, c := range []struct {
		text string
		line int
		want string
	}{
		{"# nothing\n", 0, "is empty"},
		{"- a", 1, "must be a mapping"},
		{tool + "---\nname: b", 5, "second YAML document"},
		{"name: a\nname: b", 2, "already set on line 1"},
		{"name: a\ntools:\n\t- name: t", 3, "spaces, not tabs"},
		{"name: a\n# caf\xe9\n", 2, "save the file as UTF-8"},
		{"name:\u00a0a\n\ntools: []", 1, "non-breaking"},
		{"```yaml\nname: a\n```", 1, "Markdown"},
		{"name: “a”", 1, "curly quotes"},
		{"name: \"a\ntools: []\n", 1, "close each quote"},
		{"name: a: b", 1, `if it has ": "`},
		{`name: "C:\Users"`, 1, "backslash"},
		{"\nname: \"\\ud83d\\udce6\"", 2, "an emoji as itself"},
		{"name: a\n# \x1b\n", 2, "U+001B"},
		{"x-a: &a [*a]", 1, "inside the value"},
		{"rules: [{tools: [*], confirm: true}]", 1, "leading *"},
		{head + "    command: [x, {{path}}]", 4, `put it in quotes: "{{path}}"`},
		{head + "    command: [x,\n      --p={{path}}]", 5, "a {{placeholder}}"},
		{head + "    http: {url: ${DESK_URL}}", 4, "a ${VARIABLE}"},
		{tool + "    confirm: !args.dry_run", 5, "leading !"},
		{tool + "    confirm: ! args.dry_run", 5, "leading !"},
		{tool + "    confirm: !has(args.a) && args.b", 5, "leading !"},
		{tool + "    confirm:", 5, "true, false or a condition"},

		{"tols: []", 1, `did you mean "tools"?`},
		{head + "    comand: [x]", 4, `did you mean "command"?`},
		{tool + "    parameters: {}", 5, `did you mean "params"?`},
		{"tools:\n  name: t", 2, "must be a list"},
		{"tools: [{name: t, command: [x]}]", 1, "needs `description`"},
		{head, 2, "needs a backend"},
		{tool + "    http: {url: x}", 5, "one backend"},
		{head + "    command: git status", 4, "[git, status]"},
		{tool + "  - {name: t, description: d, command: [x]}", 5, "already declared on line 2"},
		{"tools: [{name: a b.c, description: d, command: [x]}]", 1, `try "a_b_c"`},
		{tool + "    timeout: 30", 5, "write 30s"},
		{tool + "    timeout: -1s", 5, "above zero"},
		{tool + "    retries: 2", 5, "read_only"},
		{tool + "    read_only: maybe", 5, "true or false"},

		{tool + "    params: {a: string}", 5, "a: {type: string}"},
		{tool + "    params: {a: {type: int}}", 5, `did you mean "integer"?`},
		{tool + "    params: {a: {type: number, maximun: 1}}", 5, `did you mean "maximum"?`},
		{tool + "    params: {a: {optinal: true}}", 5, `did you mean "optional"?`},
		{tool + "    params: {a: {required: true}}", 5, "remove `required`"},
		{tool + "    params: {a: {type: integer, default: '5'}}", 5, "the default of a"},
		{tool + "    params: {a: {enum: [b], default: c}}", 5, "the default of a"},
		{tool + "    params: {a: {default: 010}}", 5, "leading zero"},
		{tool + "    params: {a: {maximum: .inf}}", 5, "finite"},
		{tool + "    params:\n      a: {}\n      b: {minimum: low}", 7, "invalid schema at b"},
		{tool + "    params: {type: object, properties: {}}", 5, "input_schema"},

		{head + `    http: {url: "${DESK_ULR}/x"}`, 4, "DESK_ULR is not set; did you mean DESK_URL?"},
		{head + `    http: {url: "${DESK_URL/x"}`, 4, "${NAME:-default}"},
		{"databases: {d: {url: 'sqlite:a', init: absent.sql}}", 1, "no file"},
		{"approval: inbx", 1, `did you mean "inbox"?`},
		{"approval: {command: [x], webhook: {}}", 1, "one port"},
		{"approval: {webhook: {url: 'https://example.com'}}", 1, "needs `secret`"},
		{"approval: {webhook: {url: example.com, secret: s}}", 1, "https://"},
		{"servers: [{name: s}]", 1, "`command` or `url`"},
		{"servers: [{name: s, command: [x], headers: {}}]", 1, "only to a server that has `url`"},
		{"rules: [{tools: [a]}]", 1, "does nothing"},
		{"rules: [{max_calls: 1, message: m}]", 1, "add `block`"},
		{"rules: [{block: true, message: No, ask finance.}]", 1, "comma"},
		{"x-a: [{redact: card}]\nrule: [&a {redact: card}, *a]", 2, `did you mean "rules"?`},
		{"rules: [{rate: 10}]", 1, "10/m"},
		{"rules: [{max_calls: 0}]", 1, "from 1 up"},
		{"rules: [{redact: [emails]}]", 1, `did you mean "email"?`},
		{"rules: [{tools: ['[a'], confirm: true}]", 1, "not a valid pattern"},
		{"auth: {agents: [{name: a, token: '${EMPTY}'}]}", 1, "cannot be empty"},
		{"auth: {agents: [{name: a}]}", 1, "needs `token`"},
		{"auth: {reviewers: [{name: a, tokens: []}]}", 1, "at least one in `tokens`"},
		{"auth: {agents: [{name: a, token: k, tokens: [l]}]}", 1, "both `token` and `tokens`"},
		{"auth: {agents: [{name: a, token: [k, l]}]}", 1, "write `tokens` for a list"},
		{"auth: {agents: [{name: a, tokens: [k, '']}]}", 1, "cannot be empty"},
		{"auth: {agents: [{name: a, tokens: [k, l]}, {name: b, token: l}]}", 1, "also used on line 1"},
		{"auth: {agents: [{name: a, token: k, tools: []}]}", 1, "at least one tool"},
		{"auth: {agents: [{name: a, token: k}, {name: a, token: l}]}", 1, "already declared"},
		{"auth:\n  agents: [{name: a, token: k}]\n  reviewers: [{name: r, token: k}]", 3, "also used on line 2"},
		{"auth:\n  reviewers:\n  - {name: a, token: k, groups: [x, b]}\n  - {name: b, token: l}", 3, "on line 4"},
		{"auth: {reviewers: [{name: a, token: k, groups: a}]}", 1, "has the name of the reviewer"},
		{"auth: {reviewers: [{name: a, token: k, groups: ['oidc:7']}]}", 1, "rename the group"},
		{"auth: {reviewers: [{name: a, token: k, groups: ['']}]}", 1, "a value is missing"},
		{"auth: {oidc: {issuer: 'https://example.com', audience: a, agent_role: reviewer}}", 1, "must differ"},
	} {
		var got manifest.Errors
		if !errors.As(parse(t, c.text).Err(), &got) || len(got) != 1 || got[0].Line != c.line ||
			!strings.Contains(got[0].Message, c.want) {
			t.Errorf("%s\ngot  %v\nwant line %d: %s", c.text, got, c.line, c.want)
		}
	}
}

func TestWarnings(t *testing.T) {
	const tool = head + "    command: [x]\n"
	for text, want := range map[string]string{
		tool + "answer_within: 10s":                       "gives up after 10s",
		head + "    command: [ls, '${HOME}']":             "${HOME} stays as it is",
		tool + "    params: {a: {description: one, two}}": "comma",
		tool + "    params: {a: {min: 1}}":                "not enforced",
		tool + "    input_schema: {propertys: {}}":        `"properties"?`,
		tool + "rules: [{confirm: false}]":                "rules only add",
	} {
		if got := mustParse(t, text).Warnings(); len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("%s\ngot %q, want %s", text, got, want)
		}
	}
}

func TestBounds(t *testing.T) {
	doubling := "x-0: &a0 {k: v}\n"
	for i := range 60 {
		doubling += fmt.Sprintf("x-%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for path, want := range map[string]string{
		write(t, doubling+head+"    http: {url: x, body: *a60}"): "aliases expand to more than 32 MiB",
		write(t, "#"+strings.Repeat(" ", 16<<20)):                "at most 16 MiB",
		write(t, "tools: ["+strings.Repeat("{},", 10_001)+"]"):   "at most 10000 tools",
		write(t, "name: "+strings.Repeat("[", 100_000)):          "depth",
		filepath.Join(t.TempDir(), "absent.yaml"):                "mcp-tools init",
		t.TempDir(): "cannot read",
	} {
		var got manifest.Errors
		if err := manifest.Parse(path, catalog.Syntax()).Err(); !errors.As(err, &got) ||
			!strings.Contains(got.Error(), want) {
			t.Errorf("got %.300v, want %s", err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	full, err := os.ReadFile(filepath.Join("testdata", "full.yaml"))
	if err != nil {
		f.Fatal(err)
	}
	for _, seed := range []string{manifest.Starter, string(full),
		"x-a: &a {name: t}\ntools: [{<<: *a, command: [{{a}}]}]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		m := parse(t, text)
		var mistakes manifest.Errors
		if errors.As(m.Err(), &mistakes) {
			if lines := strings.Count(mistakes.Error(), "\n") + 1; lines != len(mistakes) {
				t.Errorf("%d mistakes take %d lines", len(mistakes), lines)
			}
			return
		}
		if slices.ContainsFunc(m.Tools, func(t manifest.Tool) bool {
			return t.Input == nil || t.Description == "" || t.Name == "" || t.Backend == nil || t.Node.Faulty()
		}) {
			t.Error("an incomplete tool was accepted")
		}
	})
}
