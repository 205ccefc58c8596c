package main

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/app/catalog"
)

// printSandboxes shows what each program may reach, if the manifest has a sandbox. Programs that may reach the
// same share an entry.
func printSandboxes(w io.Writer, set *catalog.Set) {
	if len(set.Manifest.Sandboxes) == 0 {
		return
	}
	var reaches []string
	labels := map[string][]string{}
	for _, child := range set.Children() {
		reach := describeReach(child, set.Manifest.Dir)
		if labels[reach] == nil {
			reaches = append(reaches, reach)
		}
		labels[reach] = append(labels[reach], child.Label)
	}
	for _, reach := range reaches {
		fmt.Fprintf(w, "\nSandbox of %s:\n%s", strings.Join(labels[reach], ", "), reach)
	}
}

// describeReach spells the paths in dir from there, as the manifest does.
func describeReach(child backend.Child, dir string) string {
	if child.Sandbox == nil {
		return "  none: whatever this user can reach\n"
	}
	name := func(path string) string {
		if relative, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(relative) {
			return relative
		}
		return path
	}
	reach := "  " + child.Sandbox.Policy().Access(name) + "\n"
	if len(child.Installation) > 0 {
		reach += "  its installation: " + joinSiblings(child.Installation, name) + "\n"
	}
	return reach
}

// joinSiblings shortens a list of paths as a shell would: /a/{b,c}, /d.
func joinSiblings(paths []string, name func(string) string) string {
	var folders []string
	children := map[string][]string{}
	for _, path := range paths {
		folder, child := filepath.Split(name(path))
		if !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
		children[folder] = append(children[folder], child)
	}
	for i, folder := range folders {
		list := strings.Join(children[folder], ",")
		if len(children[folder]) > 1 {
			list = "{" + list + "}"
		}
		folders[i] = folder + list
	}
	return strings.Join(folders, ", ")
}
