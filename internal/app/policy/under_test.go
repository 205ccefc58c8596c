package policy_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/mcptools/mcp-tools/internal/app/policy"
)

func TestUnder(t *testing.T) {
	negated := map[string]string{"true": "false", "false": "true", "error": "error"}
	for _, c := range []struct{ path, folder, want string }{
		{"src/a.go", "src", "true"},
		{"./src//x/../a.go", "./src/", "true"},
		{"src", "src/", "true"},
		{"src/..a/~b/c:d", "src", "true"},
		{"a.go", ".", "true"},
		{".", ".", "true"},
		{"/srv/app/a", "/srv/app", "true"},
		{"/../srv/a", "/srv", "true"},
		{"/etc/passwd", "/", "true"},
		{"../common/a", "../common", "true"},
		{"../a", "..", "true"},
		{"..a", ".", "true"},

		{"src/../main.py", "src", "false"},
		{"src2/a.go", "src", "false"},
		{"src/..", "src", "false"},
		{"lib/src/a", "src", "false"},
		{"/srv/app/../../etc", "/srv/app", "false"},
		{"../other/a", "../common", "false"},

		// The answer depends on the working folder, the system or the program that reads the path.
		{"/work/src/a", "src", "error"},
		{"src/a", "/work/src", "error"},
		{"../work/src/a", "src", "error"},
		{"src/../../a", ".", "error"},
		{"../../a", "..", "error"},
		{"a", "../work", "error"},
		{"", ".", "error"},
		{"a", "", "error"},
		{`src/..\main.py`, "src", "error"},
		{"~/.ssh/id", ".", "error"},
		{"./~root/a", ".", "error"},
		{"~/../src/a", "src", "error"},
		{"C:/Windows", ".", "error"},
		{"file:///etc/passwd", ".", "error"},
		{"main.py\x00/../src/a", "src", "error"},
		{"src/a\n/etc/passwd", "src", "error"},
		{" /etc/passwd", ".", "error"},
		{"src/.. ", "src", "error"},
		{"Secrets/key", "secrets", "error"},
		{"cafe\u0301/a", "caf\u00e9", "error"},
		{"src/" + strings.Repeat("a", 5000), "src", "error"},
	} {
		args, _ := json.Marshal(map[string]string{"note": c.path, "size": c.folder})
		for source, want := range map[string]string{
			`args.note.under(args.size)`:  c.want,
			`!args.note.under(args.size)`: negated[c.want],
		} {
			if got := evaluator(t, source, string(args))(); got != want {
				t.Errorf("%s for %.40q and %q: got %s, want %s", source, c.path, c.folder, got, want)
			}
		}
	}
	for _, args := range []string{`{}`, `{"note":1}`, `{"note":["src/a"]}`} {
		if got := evaluator(t, `args.note.under("src")`, args)(); got != "error" {
			t.Errorf("%s: got %s, want an error", args, got)
		}
	}
}

func TestAFolderThatCanNeverBeComparedIsAMistake(t *testing.T) {
	for _, source := range []string{`args.p.under("")`, `args.p.under("~/work")`, `args.p.under("a\\b")`} {
		if _, err := policy.Compile(source); err == nil || !strings.Contains(err.Error(), "under") {
			t.Errorf("%s: got %v", source, err)
		}
	}
}

func TestStartsWithOnAPathIsWarnedOf(t *testing.T) {
	for source, want := range map[string]string{
		`!args.path.startsWith('docs/')`:             `args.path.under("docs/")`,
		`args.files.all(f, f.startsWith("src/lib"))`: `under("src/lib")`,
		`args.where.startsWith("/tmp")`:              `args.where.under("/tmp")`,
		`args.branch.startsWith("release/")`:         "",
		`args.target.startsWith("https://a.test/")`:  "",
		`args.filename.startsWith(".")`:              "",
		`args.path.under("docs")`:                    "",
	} {
		condition, err := policy.Compile(source)
		if err != nil {
			t.Fatalf("%s: %v", source, err)
		}
		got := strings.Join(condition.Warnings(), "\n")
		if (got == "") != (want == "") || !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
}
