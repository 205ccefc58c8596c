package confine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/mcptools/mcp-tools/internal/proc"
	"github.com/mcptools/mcp-tools/internal/proc/confine/launcher"
)

func (s *Sandbox) start(ctx context.Context, p proc.Program) (*proc.Process, error) {
	temporary, err := makeTemporaryFolder()
	if err != nil {
		return nil, fmt.Errorf("make the sandbox's temporary folder: %w", err)
	}
	p.Env = withTemporaryFolder(p.Env, temporary)
	p.Ended = func() { removeFolder(temporary) }
	process, err := s.launch(ctx, p, rule{path: temporary, access: writeAccess})
	if err != nil {
		removeFolder(temporary)
	}
	return process, err
}

// launch returns once the launcher has become the program, or has said why it cannot.
func (s *Sandbox) launch(ctx context.Context, p proc.Program, temporary rule) (*proc.Process, error) {
	ruleset, err := newRuleset(append(slices.Clip(s.rules), temporary))
	if err != nil {
		return nil, err
	}
	defer ruleset.Close()
	failures, theirFailures, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer failures.Close()
	p.Wrap = func(cmd *exec.Cmd) {
		cmd.Args, cmd.Env = launcher.Command(cmd.Path, cmd.Args, cmd.Env, s.policy.Network)
		cmd.Path, cmd.ExtraFiles = launcher.Path, launcher.Files(ruleset, theirFailures)
	}
	process, err := proc.Start(ctx, p)
	_ = theirFailures.Close()
	if err != nil {
		return nil, err
	}
	failure, _ := io.ReadAll(failures) // A pipe of our own has no error but its end.
	if len(failure) > 0 {
		_ = process.Wait() // The launcher's words say more than its status.
		return nil, errors.New(string(failure))
	}
	return process, nil
}

func makeTemporaryFolder() (string, error) {
	parent, err := filepath.Abs(os.TempDir())
	if err != nil {
		return "", err
	}
	return os.MkdirTemp(follow(parent).end, "mcp-tools-")
}

// withTemporaryFolder also moves the caches there, which are otherwise in the home folder. Of two entries
// with one name the later counts, so env may put the caches elsewhere.
func withTemporaryFolder(env []string, folder string) []string {
	caches := []string{"XDG_CACHE_HOME=" + folder + "/.cache", "npm_config_cache=" + folder + "/.npm"}
	return slices.Concat(caches, env, []string{"TMPDIR=" + folder})
}

// removeFolder also removes the folders within that a program has made read-only, as Go's module cache is.
func removeFolder(path string) {
	if os.RemoveAll(path) == nil {
		return
	}
	// Through a Root, no link that the program has left leads out of the system's temporary folder.
	parent, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return
	}
	defer parent.Close()
	_ = fs.WalkDir(parent.FS(), filepath.Base(path), func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = parent.Chmod(name, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(path) // Nothing more can be tried.
}

// mayLink reports whether a folder can hold a second name of a file.
func mayLink(folder, file fs.FileInfo) bool {
	folderStat, fileStat := folder.Sys().(*syscall.Stat_t), file.Sys().(*syscall.Stat_t)
	return fileStat.Nlink > 1 && fileStat.Dev == folderStat.Dev
}
