package confine

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// gitInclude matches the setting of an [include] or [includeIf] section.
var gitInclude = regexp.MustCompile(`(?im)^\s*(?:\[include[^\]]*\])?\s*path\s*=\s*"?([^"#;\r\n]*[^"#;\s])`)

// gitSettings are the user's files without which git refuses to run, or does not know who commits. It looks
// into no file that trusted refuses.
func gitSettings(home string, trusted func(path string) bool) (paths []string) {
	if !filepath.IsAbs(home) {
		return nil
	}
	for _, name := range []string{".gitconfig", ".config/git/config", ".config/git/ignore", ".config/git/attributes"} {
		paths = append(paths, filepath.Join(home, name))
	}
	for i := 0; i < len(paths); i++ {
		if !isFile(paths[i]) || !trusted(paths[i]) {
			continue
		}
		text, _ := os.ReadFile(paths[i]) // Git will say so if it cannot be read.
		for _, match := range gitInclude.FindAllStringSubmatch(string(text), -1) {
			included := match[1]
			if rest, inHome := strings.CutPrefix(included, "~/"); inHome {
				included = filepath.Join(home, rest)
			} else if !filepath.IsAbs(included) {
				included = filepath.Join(filepath.Dir(paths[i]), included)
			}
			if isFile(included) && !slices.Contains(paths, included) {
				paths = append(paths, included)
			}
		}
	}
	return paths
}
