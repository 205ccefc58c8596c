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
	name := p.Argv[0]
	if filepath.Base(name) != name {
		return exec.LookPath(p.Abs(name))
	}
	for _, dir := range p.SearchPath() {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path, nil
		}
	}
	return "", &exec.Error{Name: name, Err: exec.ErrNotFound}
}

// SearchPath returns the folders on p's PATH, as absolute paths.
func (p Program) SearchPath() (folders []string) {
	for _, dir := range filepath.SplitList(p.Getenv("PATH")) {
		if dir != "" {
			folders = append(folders, p.Abs(dir))
		}
	}
	return folders
}

// Getenv returns a variable of p's environment, or else of this process's.
func (p Program) Getenv(name string) string {
	for _, entry := range slices.Backward(p.Env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return os.Getenv(name)
}

// Abs returns the absolute form of a path that starts at p's folder.
func (p Program) Abs(path string) string {
	if !filepath.IsAbs(path) {
		path, _ = filepath.Abs(filepath.Join(p.Dir, path))
	}
	return path
}
