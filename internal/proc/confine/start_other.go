//go:build !linux

package confine

import (
	"context"
	"fmt"
	"io/fs"
	"runtime"

	"github.com/mcptools/mcp-tools/internal/proc"
)

// Supported says what this system lacks for a sandbox.
func Supported() error {
	return fmt.Errorf("a sandbox needs Linux, with Landlock and seccomp, and this is %s", runtime.GOOS)
}

func (*Sandbox) start(context.Context, proc.Program) (*proc.Process, error) { return nil, Supported() }

func mayLink(_, _ fs.FileInfo) bool { return true }
