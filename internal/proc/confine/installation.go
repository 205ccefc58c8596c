package confine

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/mcptools/mcp-tools/internal/proc"
)

// besideFolder lists, by the name of a folder of programs, what belongs to them beside it. The folder above
// is not opened whole, since that may be a project, or hold credentials as ~/.cargo does.
var besideFolder = map[string][]string{
	"bin":   {"lib", "lib64", "libexec", "include", "share", "pyvenv.cfg"},
	"shims": {"bin", "libexec", "plugins", "pyenv.d", "rbenv.d", "version", "versions"}, // pyenv and its like
}

// pythonHomes are where, in the home folder, the Python of a virtual environment may be, and the programs to which
// pipx and uv link. An environment in a writable folder cannot be asked, since a confined program may have
// written its answer.
var pythonHomes = []string{
	".pyenv/versions", ".local/share/uv/python", ".local/share/uv/tools",
	".local/share/pipx/venvs", ".local/pipx/venvs",
}

// installation returns the paths that p may need in order to run, some of which do not exist. The programs on
// its PATH count, because a shell or a script starts those. Nothing is learnt from a path that trusted refuses.
func installation(p proc.Program, trusted func(path string) bool) (paths []string) {
	search := installationSearch{home: p.Getenv("HOME"), trusted: trusted, seen: map[string]bool{}}
	for _, folder := range p.SearchPath() {
		search.addProgramFolder(folder)
	}
	for _, file := range programFiles(p, trusted) {
		if trusted(file) {
			search.addFile(file)
			search.addFile(follow(file).end)
		}
	}
	if filepath.IsAbs(search.home) {
		for _, name := range pythonHomes {
			search.paths = append(search.paths, filepath.Join(search.home, name))
		}
	}
	return search.paths
}

type installationSearch struct {
	home    string
	trusted func(path string) bool
	// seen are the folders of programs that were added.
	seen  map[string]bool
	paths []string
}

func (s *installationSearch) addFile(file string) {
	const packages = string(filepath.Separator) + "node_modules"
	folder := filepath.Dir(file)
	// A Node package finds those that it needs anywhere in the outermost node_modules.
	if project, _, ok := strings.Cut(file, packages+string(filepath.Separator)); ok {
		s.paths = append(s.paths, project+packages)
	} else if besideFolder[filepath.Base(folder)] != nil {
		s.addProgramFolder(folder)
	}
	if isFile(file) {
		s.paths = append(s.paths, file)
	}
}

func (s *installationSearch) addProgramFolder(folder string) {
	if s.seen[folder] || !s.trusted(folder) {
		return
	}
	s.seen[folder] = true
	s.paths = append(s.paths, folder)
	prefix := filepath.Dir(folder)
	// There, share holds the user's own data, such as keyrings.
	isUsers := prefix == filepath.Clean(s.home) || filepath.Base(prefix) == ".local"
	for _, name := range besideFolder[filepath.Base(folder)] {
		if name != "share" || !isUsers {
			s.paths = append(s.paths, filepath.Join(prefix, name))
		}
	}
	if settings := filepath.Join(prefix, "pyvenv.cfg"); isFile(settings) && s.trusted(settings) {
		s.addBasePython(settings)
	}
}

// addBasePython adds the Python from which a virtual environment was made.
func (s *installationSearch) addBasePython(settings string) {
	text, _ := os.ReadFile(settings) // Python will say so if it cannot be read.
	for line := range strings.Lines(string(text)) {
		key, value, _ := strings.Cut(line, "=")
		if folder := strings.TrimSpace(value); strings.TrimSpace(key) == "home" && filepath.IsAbs(folder) {
			s.addProgramFolder(filepath.Clean(folder))
		}
	}
}
