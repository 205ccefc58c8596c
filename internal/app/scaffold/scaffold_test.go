package scaffold_test

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"

	"github.com/mcptools/mcp-tools/internal/app/catalog"
	"github.com/mcptools/mcp-tools/internal/app/manifest"
	"github.com/mcptools/mcp-tools/internal/app/scaffold"
	"github.com/mcptools/mcp-tools/internal/testkit/backendtest"
)

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// draft saves a configuration at path in the current folder, and drafts a manifest that must parse.
func draft(t *testing.T, path, config string) (*scaffold.Draft, *manifest.Manifest) {
	t.Helper()
	write(t, path, config)
	d, err := scaffold.From(t.Context(), path, "tools.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for _, v := range d.Variables {
		t.Setenv(v.Name, cmp.Or(v.Value, "given"))
	}
	write(t, "tools.yaml", string(d.Manifest))
	m := manifest.Parse("tools.yaml", catalog.Syntax())
	if m.Err() != nil {
		t.Fatalf("%v\n%s", m.Err(), d.Manifest)
	}
	return d, m
}

// serversOf returns the draft's servers, less the keys that all of them have.
func serversOf(d *scaffold.Draft) string {
	_, servers, _ := strings.Cut(string(d.Manifest), "servers:\n")
	return "\n" + strings.ReplaceAll(servers, "    confirm: writes\n    optional: true\n", "")
}

func TestVSCode(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	write(t, ".env", "\ufeff# Local.\r\nexport DB_PASSWORD=a$B\r\nSTAGE=\"dev\"\r\nPORT=1\r\n")
	d, _ := draft(t, ".vscode/mcp.json", `{
		"inputs": [{"id": "desk", "password": true}, {"id": "region", "default": "eu"}],
		"servers": {
			"desk": {"type": "http", "url": "https://desk.example.com/${input:region}",
				"headers": {"Authorization": "Bearer ${input:desk}"}},
			"old": {"type": "sse", "url": "https://old.example.com/events"},
			"files": {"command": "${workspaceFolder}/bin/files", "args": ["${workspaceFolder}", "${input:path}", "${"],
				"cwd": "work", "envFile": "${workspaceFolder}/.env",
				"env": {"PORT": 8080, "TEAM": "${env:MY_TEAM}", "UNSET": null}}}}`)
	backendtest.Expect(t, serversOf(d), `
  - name: desk
    url: https://desk.example.com/${REGION:-eu}
    headers:
      Authorization: Bearer ${DESK_SECRET}
    prefix: desk_
  - name: files
    command: [`+dir+`/bin/files]
    args: [`+dir+`, '${PATH_2}', '$${']
    dir: work
    env:
      DB_PASSWORD: ${DB_PASSWORD}
      PORT: '8080'
      STAGE: ${FILES_STAGE}
      TEAM: ${MY_TEAM}
    prefix: files_
  - name: old
    url: https://old.example.com/events
    transport: sse
    prefix: old_
`)
	backendtest.Expect(t, fmt.Sprint(d.Variables),
		"[{DESK_SECRET } {PATH_2 } {DB_PASSWORD a$B} {FILES_STAGE dev} {MY_TEAM }]")
}

func TestCursorClaudeAndCAMEL(t *testing.T) {
	t.Chdir(t.TempDir())
	d, _ := draft(t, ".cursor/mcp.json", `{"mcpServers": {
		"a": {"command": "npx -y \"my server\"", "env": {"API_KEY": "first"}, "disabledTools": ["drop"]},
		"b": {"command": "C:\\Program Files\\b.exe", "env": {"API_KEY": "second"}, "autoApprove": ["x"]},
		"c d": {"url": "https://c.example.com/sse?v=1"},
		"c.d": {"url": "https://d.example.com/", "prefer_sse": true, "disabled": false},
		"e": {"url": "https://e.example.com/sse", "type": "streamable_http"},
		"off": {"command": "x", "disabled": true, "env": {"TOKEN": "unused"}},
		"self": {"command": "/usr/bin/mcp-tools", "args": ["serve"]},
		"socket": {"url": "ws://example.com"},
		"typo": {"command": "x", "args": "--token t"}}}`)
	backendtest.Expect(t, serversOf(d), `
  - name: a
    command: [npx]
    args: [-y, my server]
    env:
      API_KEY: ${API_KEY}
    prefix: a_
    exclude: [drop]
  - name: b
    command: [...C:\Program Files\b.exe...]
    env:
      API_KEY: ${B_API_KEY}
    prefix: b_
  - name: c d
    url: https://c.example.com/sse?v=1
    transport: sse
    prefix: c_d_
  - name: c.d
    url: https://d.example.com/
    transport: sse
    prefix: c_d_2_
  - name: e
    url: https://e.example.com/sse
    prefix: e_
`)
	backendtest.Expect(t, fmt.Sprint(d.Variables), "[{API_KEY first} {B_API_KEY second}]")
	backendtest.Expect(t, strings.Join(d.Notes, "\n"), `"b" has settings that are not carried over: ["autoApprove"]
"off" is left out: it is disabled
"self" is left out: it is mcp-tools itself
"socket" is left out: its url begins with neither http:// nor https://
"typo" is left out: its "args" must be a list`)
}

func TestAFileAsPeopleSaveItGivesTheSameManifest(t *testing.T) {
	t.Chdir(t.TempDir())
	const servers = `{"café": {"command": "x", "args": ["https://a//b", "/* c */"]}}`
	const clean = `{"mcpServers": ` + servers + `}`
	inUTF16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	want, _ := draft(t, "mcp.json", clean)
	for _, saved := range []string{
		inUTF16, "\ufeff" + clean,
		"// Mine.\r\n{/* All. */ \"mcpServers\": " + servers + ",\r\n} // No line ending.",
		`{"editor.tabSize": 2, "mcp": {"servers": ` + servers + `}}`,
	} {
		got, _ := draft(t, "mcp.json", saved)
		backendtest.Expect(t, string(got.Manifest), string(want.Manifest))
	}
}

// argsOf drafts a server with the arguments, and returns them as the manifest has them.
func argsOf(t *testing.T, args []string) (written []string, _ *manifest.Manifest) {
	quoted := make([]string, len(args))
	for i, arg := range args {
		quoted[i] = strconv.Quote(arg)
	}
	d, m := draft(t, "mcp.json", `{"mcpServers": {"s": {"command": "x", "args": [`+strings.Join(quoted, ",")+`]}}}`)
	var read struct{ Servers []struct{ Args []string } }
	if err := yaml.Load(d.Manifest, &read); err != nil {
		t.Fatal(err)
	}
	return read.Servers[0].Args, m
}

func TestSecretsMoveToVariablesAndAreMasked(t *testing.T) {
	t.Chdir(t.TempDir())
	const key = "aB3dE5fG7hI9jK1lM3nO"
	for _, c := range []struct{ secret, args string }{
		{"open sesame", "--api-key|@"},
		{"a&b c", "--password=@"},
		{"a;b;c", "-e|DB_PASSWORD=@"},
		{"hunter2", "--header|Authorization: Bearer @"},
		{"hunter2", "--header|X-Api-Key:@"},
		{"p%40ss", "postgresql://me:@\\@db.example.com/shop"},
		{"p@ss/w0rd", "postgresql://me:@\\@db.example.com/shop"},
		{"hunter2", "-e|MYSQL_PWD=@"},
		{"hunter2", "Server=db;Pwd=@;Database=shop"},
		{"hunter2", "https://example.com/mcp?team=a&apiKey=@&v=1"},
		{"open sesame", `--config|{"team":"a","apiKey":"@"}`},
		{"hunter2", "-c|cd work && run --token @ --fast"},
		{key, "https://example.com/s/@/mcp"},
		{"123e4567-e89b-12d3-a456-426614174000", "https://example.com/@/sse"},
		{key, "-k|@"},
		{"ghp_" + key + key[:16], "@"},
	} {
		args := strings.Split(strings.NewReplacer(`\@`, "@", "@", c.secret).Replace(c.args), "|")
		written, m := argsOf(t, args)
		joined := strings.Join(written, "|")
		if strings.Contains(joined, c.secret) || !slices.Contains(m.Secrets, c.secret) {
			t.Errorf("%q became %q, and %q are masked", args, written, m.Secrets)
		}
		backendtest.Expect(t, os.ExpandEnv(joined), strings.Join(args, "|"))
	}
}

func TestOrdinaryArgumentsStay(t *testing.T) {
	t.Chdir(t.TempDir())
	args := []string{
		"-y", "@modelcontextprotocol/server-filesystem@2025.8.21", "/Users/me/projects2025backup01", "-e", "API_KEY",
		"--no-auth", "data", "--use-token", "--key-file", "key.pem", "--auth=false", "--max-tokens", "4096", "", "1.10",
		"https://auth.example.com:8443/mcp?team=a", "image@sha256:" + strings.Repeat("a1", 32), "no", "a: b #c",
	}
	if written, _ := argsOf(t, args); !slices.Equal(written, args) {
		t.Errorf("got %q", written)
	}
}

func TestWhatCannotBeReadGivesTheCauseAndNoSecret(t *testing.T) {
	t.Chdir(t.TempDir())
	for text, want := range map[string]string{
		"":                                    "the file is empty",
		"[]":                                  "a client's configuration is a JSON object...",
		`{"mcpServers": {}}`:                  `there is no server under "mcpServers"...`,
		"{\n\"a\": \"C:\\Users\\hunter2\"}":   "this is not JSON at line 2, column 6...",
		"{\"a\": \"hunter2\xe9\"}":            "line 1 is not UTF-8 text; save the file as UTF-8",
		strings.Repeat("[", 1<<20):            "...more than 50000 arrays and objects",
		strings.Repeat(" ", 1<<20+1):          "...at most 1 MiB",
		`{"servers": {"a": {"args": ["b"]}}}`: `no server can be used: "a" is left out: it needs either...`,
	} {
		write(t, "mcp.json", text)
		_, err := scaffold.From(t.Context(), "mcp.json", "tools.yaml")
		backendtest.Expect(t, fmt.Sprint(err), "mcp.json: "+want)
		if strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("%v quotes the file", err)
		}
	}
}

func TestAnOpenAPIDocumentBecomesAnAPIWithItsCredential(t *testing.T) {
	t.Chdir(t.TempDir())
	const document = `{"servers": [{"url": "https://desk.example.com/v1"}], "info": {"title": "The Desk API"},
		"paths": {"/a": {"get": {}}}, "openapi": "3.1.0", "security": [{"used": []}],
		"components": {"securitySchemes": {"other": {"type": "apiKey", "in": "header", "name": "No"}, "used": %s}}}`
	for scheme, want := range map[string]string{
		`{"type": "http", "scheme": "bearer"}`:                "headers:\n      Authorization: Bearer ${DESK_TOKEN}",
		`{"type": "http", "scheme": "Basic"}`:                 "headers:\n      Authorization: Basic ${DESK_TOKEN}",
		`{"type": "apiKey", "in": "header", "name": "X-Key"}`: "headers:\n      X-Key: ${DESK_TOKEN}",
		`{"type": "apiKey", "in": "query", "name": "key"}`:    "query:\n      key: ${DESK_TOKEN}",
		`{"type": "apiKey", "in": "cookie", "name": "${A}"}`:  "headers:\n      Cookie: $${A}=${DESK_TOKEN}",
	} {
		d, _ := draft(t, "api/desk.json", fmt.Sprintf(document, scheme))
		backendtest.Expect(t, string(d.Manifest), `...
apis:
  - name: desk
    openapi: api/desk.json
    url: https://desk.example.com/v1
    `+want+"\n    confirm: writes\n")
		backendtest.Expect(t, fmt.Sprint(d.Variables), "[{DESK_TOKEN }]")
	}
}

func TestADocumentWithoutAServerNeedsAVariableUnlessItWasFetched(t *testing.T) {
	t.Chdir(t.TempDir())
	const document = "# An API.\nswagger: '2.0'\nbasePath: /v2\npaths: {/a: {get: {}}}\n"
	write(t, "api.yaml", document)
	d, err := scaffold.From(t.Context(), "api.yaml", "tools.yaml")
	if err != nil {
		t.Fatal(err)
	}
	backendtest.Expect(t, string(d.Manifest), "...url: ${API_URL}\n...")

	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, document)
	}))
	defer site.Close()
	if d, err = scaffold.From(t.Context(), site.URL+"/api?token=hunter2", "tools.yaml"); err != nil {
		t.Fatal(err)
	}
	backendtest.Expect(t, string(d.Manifest),
		"...openapi: "+site.URL+"/api?token=${DOCUMENT_TOKEN}\n    url: "+site.URL+"/v2\n...")
	backendtest.Expect(t, fmt.Sprint(d.Variables), "[{DOCUMENT_TOKEN hunter2}]")
}

func TestAServerNamedOpenAPIMakesNoDocument(t *testing.T) {
	t.Chdir(t.TempDir())
	d, _ := draft(t, "mcp.json", `{"mcpServers": {"openapi": {"command": "x", "swagger": "2.0"}}}`)
	backendtest.Expect(t, serversOf(d), "\n  - name: openapi\n    command: [x]\n")
}

func TestAServerMayExpandItsOwnVariables(t *testing.T) {
	t.Chdir(t.TempDir())
	d, _ := draft(t, "mcp.json", `{"mcpServers": {"a": {"command": "mcp-remote", "args": ["Authorization:${AUTH}"],
		"env": {"AUTH": "Bearer hunter2", "API_KEY": "${K:-abcd1234}"},
		"disabledTools": [], "excludeTools": ["drop"]}}}`)
	backendtest.Expect(t, serversOf(d), `...args: ['Authorization:$${AUTH}']...exclude: [drop]`+"\n")
	backendtest.Expect(t, fmt.Sprint(d.Variables), "[{K abcd1234} {A_AUTH Bearer hunter2}]")
}
