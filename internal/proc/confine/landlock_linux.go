package confine

import (
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"github.com/mcptools/mcp-tools/internal/proc/confine/launcher"
)

// restrictions are the same on every kernel that has them. Sockets are left to seccomp, which knows all kinds.
var restrictions = landlock.Config{HandledAccessFS: landlock.V6.HandledAccessFS, Scoped: landlock.V6.Scoped}

// These are the rights of each kind of rule. No rule lets a program make a device.
const (
	readRights  = ll.AccessFSExecute | ll.AccessFSReadFile | ll.AccessFSReadDir
	writeRights = readRights | ll.AccessFSWriteFile | ll.AccessFSTruncate | ll.AccessFSRefer |
		ll.AccessFSRemoveDir | ll.AccessFSRemoveFile | ll.AccessFSMakeDir | ll.AccessFSMakeReg |
		ll.AccessFSMakeSym | ll.AccessFSMakeFifo
	deviceRights = ll.AccessFSReadFile | ll.AccessFSWriteFile | ll.AccessFSTruncate | ll.AccessFSIoctlDev
	// fileRights are those that apply to anything but a folder.
	fileRights = deviceRights | ll.AccessFSExecute
)

var rights = [...]uint64{readAccess: readRights, writeAccess: writeRights, deviceAccess: deviceRights}

// Supported says what this system lacks for a sandbox, if anything.
func Supported() error { return supported() }

var supported = sync.OnceValue(func() error {
	if err := checkLandlock(ll.LandlockGetABIVersion()); err != nil {
		return err
	}
	ruleset, err := newRuleset(nil)
	if err != nil {
		// The library also refuses the first kernels of version 6, whose limit on signals is faulty.
		return fmt.Errorf("this kernel's Landlock cannot be used; update the kernel: %w", err)
	}
	_ = ruleset.Close()
	return launcher.Supported()
})

func checkLandlock(version int, err error) error {
	const needed = "a sandbox needs Landlock 6, which came with Linux 6.12"
	switch {
	case errors.Is(err, unix.EOPNOTSUPP):
		return errors.New(needed + ", and Landlock is switched off; add it to the kernel's lsm= parameter")
	case err != nil:
		return fmt.Errorf("%s, and this kernel or container offers no Landlock (%w)", needed, err)
	case version >= 6:
		return nil
	}
	unstopped := "signalling the server"
	if version < 3 {
		unstopped += ", or from emptying any file"
	}
	return fmt.Errorf("%s; this kernel has Landlock %d, which cannot keep a program from %s",
		needed, version, unstopped)
}

func newRuleset(rules []rule) (*os.File, error) {
	descriptor, _, err := restrictions.NewRulesetFD()
	if err != nil {
		return nil, err
	}
	ruleset := os.NewFile(uintptr(descriptor), "Landlock ruleset")
	for _, r := range rules {
		err := addRule(descriptor, r)
		if err != nil && !r.optional {
			_ = ruleset.Close()
			return nil, fmt.Errorf("the sandbox cannot use %s: %w", r.path, err)
		}
	}
	return ruleset, nil
}

// addRule opens the path itself, because the library's rules would follow a symbolic link.
func addRule(ruleset int, r rule) error {
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
	file, err := unix.Openat2(unix.AT_FDCWD, r.path, &how)
	if errors.Is(err, unix.ELOOP) {
		return errors.New("a symbolic link has taken its place")
	}
	if err != nil {
		return err
	}
	defer unix.Close(file)
	var stat unix.Stat_t
	if err := unix.Fstat(file, &stat); err != nil {
		return err
	}
	allowed := rights[r.access]
	if stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		allowed &= fileRights
	}
	return ll.LandlockAddPathBeneathRule(ruleset, &ll.PathBeneathAttr{AllowedAccess: allowed, ParentFd: file}, 0)
}
