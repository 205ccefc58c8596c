package launcher

import (
	"fmt"
	"math"
	"os"
	"runtime"
	"strings"

	"golang.org/x/sys/unix"
)

// Path is this very binary, even after its file has been replaced.
const Path = "/proc/self/exe"

const (
	// name is the first argument of a launcher. Then come online or offline, the program's path, and its argv.
	name    = "mcp-tools-sandbox"
	online  = "online"
	offline = "offline"
	// envPrefix hides the program's variables from the launcher, on which LD_PRELOAD or GODEBUG would act
	// before it is confined.
	envPrefix = "CONFINED_"

	rulesetDescriptor  = 3
	failuresDescriptor = 4
)

// Command returns the arguments and the environment with which [Path] becomes the program at path.
func Command(path string, argv, env []string, network bool) (launcherArgv, launcherEnv []string) {
	mode := offline
	if network {
		mode = online
	}
	for _, entry := range env {
		launcherEnv = append(launcherEnv, envPrefix+entry)
	}
	return append([]string{name, mode, path}, argv...), launcherEnv
}

// Files returns what a launcher must inherit after its standard streams. It enforces the Landlock ruleset. If it
// cannot become the program it writes why to failures, and either way it closes that.
func Files(ruleset, failures *os.File) []*os.File { return []*os.File{ruleset, failures} }

// Supported says what a launcher would lack on this system, besides Landlock.
func Supported() error {
	if _, err := os.Stat(Path); err != nil {
		return fmt.Errorf("a sandbox needs /proc to be mounted: %w", err)
	}
	return seccompSupported()
}

func init() {
	if len(os.Args) < 4 || os.Args[0] != name {
		return
	}
	err := become(os.Args[2], os.Args[3:], os.Args[1] == online)
	_, _ = unix.Write(failuresDescriptor, []byte(err.Error())) // The status tells of a failure too.
	os.Exit(126)
}

// become returns only if it fails. Each step binds this thread alone, which is the one that outlives the exec.
func become(path string, argv []string, network bool) error {
	runtime.LockOSThread()
	for _, step := range []struct {
		what string
		do   func() error
	}{
		{"check the user", refuseSetID},
		{"close inherited files", closeInherited},
		{"forbid new privileges", func() error { return unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) }},
		{"drop capabilities", dropCapabilities},
		{"apply Landlock", applyLandlock},
		{"apply seccomp", func() error { return applySeccomp(network) }},
	} {
		if err := step.do(); err != nil {
			return fmt.Errorf("the sandbox cannot %s: %w", step.what, err)
		}
	}
	var env []string
	for _, entry := range os.Environ() {
		if entry, ok := strings.CutPrefix(entry, envPrefix); ok {
			env = append(env, entry)
		}
	}
	return fmt.Errorf("execute %s: %w", path, unix.Exec(path, argv, env))
}

// refuseSetID keeps a set-user-ID binary that links this package from running anybody's program as its owner.
func refuseSetID() error {
	if os.Getuid() != os.Geteuid() || os.Getgid() != os.Getegid() {
		return fmt.Errorf("the binary is set-user-ID or set-group-ID: %w", unix.EPERM)
	}
	return nil
}

// closeInherited covers the files that the server itself has inherited, which Landlock would not limit.
func closeInherited() error {
	return unix.CloseRange(rulesetDescriptor, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC)
}

// dropCapabilities leaves root with the rights of an ordinary owner. An exec would give them back, but not
// once new privileges are forbidden.
func dropCapabilities() error {
	var none [2]unix.CapUserData
	return unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0])
}

func applyLandlock() error {
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, rulesetDescriptor, 0, 0); errno != 0 {
		return errno
	}
	return nil
}
