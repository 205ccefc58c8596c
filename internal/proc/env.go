package proc

import (
	"maps"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
)

// inherited are the variables that programs need and that hold no secret.
var inherited = []string{
	"PATH", "HOME", "USER", "LANG", "LC_ALL", "TZ", "TMPDIR",
	"SYSTEMROOT", "PATHEXT", "TEMP", "USERPROFILE", "APPDATA", "LOCALAPPDATA", // Windows
}

// MinimalEnv returns an environment that has PATH, HOME and extra, and none of
// this process's secrets.
func MinimalEnv(extra map[string]string) []string {
	values := map[string]string{"PATH": "/usr/local/bin:/usr/bin:/bin", "HOME": "/"}
	if u, err := user.Current(); err == nil {
		values["HOME"] = u.HomeDir
	}
	for _, name := range inherited {
		if value := os.Getenv(name); value != "" {
			values[name] = value
		}
	}
	maps.Copy(values, extra)
	var env []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		env = append(env, name+"="+values[name])
	}
	return env
}

// LookPath finds p's program as [Start] would: on p's PATH, where package exec
// would use ours, or from p's folder.
func LookPath(p Program) (string, error) {
	name, search := p.Argv[0], os.Getenv("PATH")
	if filepath.Base(name) != name {
		return executable(p.Dir, name)
	}
	for _, entry := range p.Env {
		if value, ok := strings.CutPrefix(entry, "PATH="); ok {
			search = value
		}
	}
	for _, dir := range filepath.SplitList(search) {
		if dir == "" {
			continue
		}
		if path, err := executable(p.Dir, filepath.Join(dir, name)); err == nil {
			return path, nil
		}
	}
	return "", &exec.Error{Name: name, Err: exec.ErrNotFound}
}

func executable(dir, path string) (string, error) {
	if !filepath.IsAbs(path) {
		path, _ = filepath.Abs(filepath.Join(dir, path))
	}
	return exec.LookPath(path)
}
