package offer

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

const (
	// nearestFolders is how many are offered besides the outermost.
	nearestFolders = 4
	// projectDepth is that of /home/you/project. A folder above it holds far more than one task's files.
	projectDepth = 3
)

// sameFiles offers other contents for the files that the call writes.
func (s subject) sameFiles() []Offer {
	names := s.pathArguments()
	if len(names) == 0 || len(s.contents()) == 0 {
		return nil
	}
	t := terms{bounded: names, free: s.freeInFiles(), uses: usesForFiles}
	var words []string
	for _, name := range names {
		t.conditions = append(t.conditions, s.unchanged(name))
		words = append(words, list([]string{name})+" is "+literal(s.values[name]))
	}
	t.words = strings.Join(words, " and ")
	return []Offer{s.offer(t)}
}

// folders offers each folder that holds all the call's paths, nearest first.
func (s subject) folders() []Offer {
	names := s.pathArguments()
	if len(names) == 0 {
		return nil
	}
	verb := "is"
	if len(names) > 1 || len(pathsIn(s.values[names[0]])) > 1 {
		verb = "are"
	}
	var offers []Offer
	for _, folder := range widening(s.commonFolder(names)) {
		t := terms{bounded: names, free: s.freeInFiles(), uses: usesForFiles}
		t.words = fmt.Sprintf("%s %s in or under the folder %s", list(names), verb, literal(folder))
		for _, name := range names {
			t.conditions = append(t.conditions, s.under(name, folder))
		}
		offers = append(offers, s.offer(t))
	}
	return offers
}

func (s subject) under(name, folder string) string {
	if _, isList := s.values[name].([]any); isList { // An empty list means everything to some tools.
		return fmt.Sprintf("size(%s) > 0 && %[1]s.all(item, item.under(%s))", s.field(name), literal(folder))
	}
	return fmt.Sprintf("%s.under(%s)", s.field(name), literal(folder))
}

// pathArguments returns those of the call that name files or folders.
func (s subject) pathArguments() []string {
	if s.callsTheWeb() {
		return nil
	}
	return s.declared(func(name string) bool { return s.isPath(name) && len(pathsIn(s.values[name])) > 0 })
}

// pathsIn returns a string, or a list of nothing but strings.
func pathsIn(value any) []string {
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	var paths []string
	for _, item := range items {
		text, _ := item.(string)
		if text == "" {
			return nil
		}
		paths = append(paths, text)
	}
	return paths
}

// contents returns the arguments that the tool only writes into its file.
func (s subject) contents() []string {
	if !writingWords.occursIn(s.tool) {
		return nil
	}
	return s.declared(func(name string) bool { return isContent(s.shape, name) })
}

// freeInFiles adds the flag for a dry run to the contents, unless it is only a dry run that is approved.
func (s subject) freeInFiles() []string {
	return append(s.contents(), s.declared(func(name string) bool {
		return isDryRun(name) && s.values[name] == false
	})...)
}

// commonFolder returns the nearest folder that holds all the paths. It is "." or "/" if they share none.
func (s subject) commonFolder(names []string) string {
	var folders []string
	for _, name := range names {
		for _, p := range pathsIn(s.values[name]) {
			folder := path.Clean(p)
			if !folderWords.ends(name) {
				folder = path.Dir(folder)
			}
			folders = append(folders, folder)
		}
	}
	common := folders[0]
	holds := func(folder string) bool { return strings.HasPrefix(folder+"/", common+"/") }
	for isNamed(common) && !all(folders, holds) {
		common = path.Dir(common)
	}
	return common
}

// isNamed is false for the root, the working folder and its parents: each is as good as everything.
func isNamed(folder string) bool {
	return !slices.Contains([]string{"/", ".", ".."}, path.Base(folder))
}

// widening returns a folder and those of its parents that are worth offering.
func widening(folder string) []string {
	var folders []string
	for ; isNamed(folder); folder = path.Dir(folder) {
		if len(folders) > 0 && path.IsAbs(folder) && strings.Count(folder, "/") < projectDepth {
			break
		}
		folders = append(folders, folder)
	}
	if len(folders) > nearestFolders {
		return slices.Delete(folders, nearestFolders, len(folders)-1)
	}
	return folders
}
