package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// TestImage runs the Dockerfile's build step, and then the binary as the image
// would: as its user, with its environment, and with nothing else in the root.
func TestImage(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("changing root and user needs root")
	}
	root := t.TempDir()
	if err := os.Chmod(root, 0o755); err != nil {
		t.Fatal(err)
	}
	build := exec.Command("scripts/rootfs", root, "v-image")
	build.Dir = ".."
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}

	run := func(stdin string, args ...string) string {
		cmd := exec.Command("/usr/local/bin/mcp-tools", args...)
		cmd.Dir, cmd.Env, cmd.Stdin = "/work", []string{"HOME=/data", "PATH=/usr/local/bin"}, strings.NewReader(stdin)
		cmd.SysProcAttr = &syscall.SysProcAttr{Chroot: root, Credential: &syscall.Credential{Uid: 65532, Gid: 65532}}
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %v\n%s", args, err, out)
		}
		return string(out)
	}
	if out := run("", "--version"); !strings.Contains(out, "v-image") {
		t.Errorf("version = %s", out)
	}
	const invoice = `{"name":"send_invoice","arguments":{"customer":"acme","amount":5}}`
	out := run(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25"}}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"list_customers"}}
{"jsonrpc":"2.0","id":3,"method":"tools/call","params":`+invoice+`}
`, "serve", "--demo")
	if !strings.Contains(out, "globex") || !strings.Contains(out, "approval-pending") {
		t.Errorf("the demo answered:\n%s", out)
	}
	for _, path := range []string{"data/.mcp-tools/state.db", "etc/ssl/certs/ca-certificates.crt"} {
		if info, err := os.Stat(filepath.Join(root, path)); err != nil || info.Size() == 0 {
			t.Errorf("%s is missing or empty: %v", path, err)
		}
	}
}
