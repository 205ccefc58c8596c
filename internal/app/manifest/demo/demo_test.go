package demo_test

import (
	"bytes"
	"os"
	"testing"

	"github.com/mcptools/mcp-tools/internal/app/manifest/demo"
)

func TestInstallWritesOnlyWhatDiffers(t *testing.T) {
	dir := t.TempDir()
	install := func() (string, os.FileInfo) {
		path, err := demo.Install(dir)
		if err != nil {
			t.Fatal(err)
		}
		info, err := os.Stat(path)
		if err != nil {
			t.Fatal(err)
		}
		return path, info
	}
	path, first := install()
	if _, second := install(); !os.SameFile(first, second) {
		t.Error("an unchanged manifest was rewritten")
	}
	if err := os.WriteFile(path, []byte("name: older"), 0o600); err != nil {
		t.Fatal(err)
	}
	install()
	if text, err := os.ReadFile(path); err != nil || !bytes.Contains(text, []byte("name: demo-billing")) {
		t.Errorf("a changed manifest was not restored: %v", err)
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 2 {
		t.Errorf("the folder holds %v", entries)
	}
}
