package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
)

// venv lasts from run to run, in a folder that git ignores.
const venv = "../../.tools/bench-venv"

// command runs a program in dir to its end, and returns what it printed.
func command(ctx context.Context, dir string, argv ...string) (string, error) {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "CGO_ENABLED=0")
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%v: %w\n%s", argv, err, out)
	}
	return string(out), nil
}

// build compiles the product and the Go servers.
func (b *bench) build(ctx context.Context) error {
	if _, err := command(ctx, "../..", "go", "build", "-o", b.scratch, "./cmd/mcp-tools"); err != nil {
		return err
	}
	_, err := command(ctx, ".", "go", "build", "-o", b.scratch,
		"./servers/gosdk", "./servers/mcpgo", "./servers/mcptools", "./servers/reviewer")
	return err
}

func (b *bench) binary(name string) string { return filepath.Join(b.scratch, name) }

// installPeers installs the pinned TypeScript and Python SDKs.
func installPeers(ctx context.Context) error {
	if err := install(ctx, "servers/typescript/package-lock.json", "servers/typescript/node_modules",
		[]string{"npm", "ci", "--ignore-scripts", "--prefix", "servers/typescript"}); err != nil {
		return err
	}
	return install(ctx, "servers/fastmcp/requirements.txt", venv,
		[]string{"python3", "-m", "venv", "--clear", venv},
		[]string{venv + "/bin/pip", "install", "--requirement", "servers/fastmcp/requirements.txt"})
}

// install runs the steps that fill dir, unless it was filled from this very lock file.
func install(ctx context.Context, lock, dir string, steps ...[]string) error {
	pins, err := os.ReadFile(lock)
	if err != nil {
		return err
	}
	stamp := filepath.Join(dir, fmt.Sprintf(".installed-%.8x", sha256.Sum256(pins)))
	if _, err := os.Stat(stamp); err == nil {
		return nil
	}
	log.Print("installing ", lock)
	for _, argv := range steps {
		if _, err := command(ctx, ".", argv...); err != nil {
			return err
		}
	}
	return os.WriteFile(stamp, nil, 0o644)
}
