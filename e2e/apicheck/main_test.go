package main

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const (
	hidden   = "internal/ledger/ledger.go"
	aliasing = "store/store.go"
	using    = "executor/executor.go"
	call     = "type Call struct{ ID, Tool string }\nfunc (c *Call) Age(unit int) int { return 0 }\n"
)

var release = map[string]string{
	"go.mod": "module example.test/m\ngo 1.26\n",
	hidden:   "package ledger\n" + call + "func Helper() {}\n",
	aliasing: "package store\nimport \"example.test/m/internal/ledger\"\ntype Call = ledger.Call\n",
	using:    "package executor\nimport \"example.test/m/store\"\nfunc Run(*store.Call) {}\n",
}

func write(t *testing.T, root string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func TestChanges(t *testing.T) {
	root := t.TempDir()
	write(t, root, release)
	const author = "-c user.name=test -c user.email=test@example.test"
	for _, args := range []string{"init -q", "add .", author + " commit -qm release"} {
		git := exec.Command("git", strings.Fields(args)...)
		git.Dir = root
		if out, err := git.CombinedOutput(); err != nil {
			t.Fatalf("git %s: %v\n%s", args, err, out)
		}
	}

	for name, c := range map[string]struct{ file, from, to, want string }{
		"an added field":           {hidden, "ID, Tool", "ID, Tool, Run", ""},
		"an internal function":     {hidden, "Helper", "Other", ""},
		"an alias made real":       {aliasing, release[aliasing], "package store\n" + call, ""},
		"a field behind an alias":  {hidden, "ID, Tool", "ID", "Call.Tool: removed"},
		"a method behind an alias": {hidden, "unit int", "unit string", "Age: changed"},
		"a real type with less": {
			aliasing, release[aliasing], "package store\ntype Call struct{}", "Call.ID: removed",
		},
		"a signature": {using, "*store.Call", "store.Call", "Run: changed"},
		"a package":   {using, "package executor", "package main", "executor: removed"},
	} {
		t.Run(name, func(t *testing.T) {
			files := maps.Clone(release)
			files[c.file] = strings.Replace(files[c.file], c.from, c.to, 1)
			write(t, root, files)
			err := run(root, "# A comment.\nHEAD\n")
			if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
	if err := run(root, strings.Repeat("1", 40)); err == nil || !strings.Contains(err.Error(), "--unshallow") {
		t.Errorf("a release that is not in the history: %v", err)
	}
}
