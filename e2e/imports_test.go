package e2e

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/mcptools/mcp-tools/"

// list maps each of the product's packages to a field of `go list`: its Imports or all its Deps.
func list(t *testing.T, field string) map[string][]string {
	t.Helper()
	cmd := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .`+field+` " "}}`, "./...")
	cmd.Dir = ".."
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	packages := map[string][]string{}
	for line := range strings.Lines(strings.ReplaceAll(string(out), module, "")) {
		names := strings.Fields(line)
		if !under(names[0], "e2e", "examples", "internal/testkit") {
			packages[names[0]] = names[1:]
		}
	}
	return packages
}

func under(path string, roots ...string) bool {
	return slices.ContainsFunc(roots, func(root string) bool {
		return path == root || strings.HasPrefix(path, root+"/")
	})
}

// layers run from the top down. A package may import its own layer and those beneath it. Each name
// stands for a folder and all within it.
var layers = [][]string{
	// The binary.
	{"cmd/mcp-tools"},
	{"internal/app/reload"},
	{"internal/app/serve"},
	{"internal/app/review"},
	{"internal/app/catalog", "internal/app/scaffold"},
	{"internal/app/backend", "internal/app/policy"},
	{"internal/app/manifest"},
	{"internal/app/utf8text"},
	// The library, and what is beneath it.
	{"server"},
	{"executor", "internal/export"},
	{"store"},
	{"internal/calls"},
	{"approval", "registry", "sandbox"},
	{"schema"},
	// What several layers share.
	{"internal/proc"},
	{"internal/redact", "internal/jsoncut"},
	{"internal/glob", "internal/plainjson", "internal/signature", "internal/stoppable", "internal/suggest"},
	{"internal/retryafter"},
}

func layerOf(pkg string) int {
	return slices.IndexFunc(layers, func(layer []string) bool { return under(pkg, layer...) })
}

func TestImportsRunOneWay(t *testing.T) {
	for pkg, imports := range list(t, "Imports") {
		if layerOf(pkg) < 0 {
			t.Errorf("%s is in no layer", pkg)
		}
		for _, imported := range imports {
			if under(imported, "internal/testkit") {
				t.Errorf("%s imports %s, which is for tests", pkg, imported)
			}
			if layerOf(imported) >= 0 && layerOf(imported) < layerOf(pkg) {
				t.Errorf("%s imports %s, which is above it", pkg, imported)
			}
		}
	}
}

func TestTheLibraryStaysLight(t *testing.T) {
	deps := list(t, "Deps")
	heavy := []string{
		"modernc.org", "github.com/jackc", "cel.dev", "go.yaml.in", "github.com/spf13",
		"go.opentelemetry.io/otel/sdk", "github.com/prometheus", "github.com/coreos", "github.com/landlock-lsm",
	}
	for _, pkg := range []string{"registry", "executor", "server"} {
		for _, dep := range deps[pkg] {
			if under(dep, heavy...) {
				t.Errorf("%s links %s, which every program that serves its own functions would then carry", pkg, dep)
			}
		}
	}
}

func TestOnlyTwoPackagesSpeakMCP(t *testing.T) {
	for pkg, imports := range list(t, "Imports") {
		for _, imported := range imports {
			if under(imported, "github.com/modelcontextprotocol/go-sdk") && pkg != "server" &&
				pkg != "internal/app/backend/upstream" {
				t.Errorf("%s imports %s; the protocol belongs to server and the upstream backend", pkg, imported)
			}
		}
	}
}

// Whoever calls a Spec's Handler runs a tool past validation, guards and approval.
func TestOnlyTheExecutorInvokesATool(t *testing.T) {
	invokers := map[string]bool{}
	for pkg, files := range list(t, "GoFiles") {
		for _, name := range files {
			file, err := parser.ParseFile(token.NewFileSet(), filepath.Join("..", pkg, name), nil, 0)
			if err != nil {
				t.Fatal(err)
			}
			for node := range ast.Preorder(file) {
				if call, ok := node.(*ast.CallExpr); ok && len(call.Args) == 2 {
					if method, ok := call.Fun.(*ast.SelectorExpr); ok && method.Sel.Name == "Handler" {
						invokers[pkg] = true
					}
				}
			}
		}
	}
	if !invokers["executor"] || len(invokers) != 1 {
		t.Errorf("packages that invoke a tool: %v", invokers)
	}
}
