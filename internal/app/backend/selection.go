package backend

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/mcptools/mcp-tools/internal/suggest"
)

// maxName is the longest name of a tool that OpenAI allows.
const maxName = 64

// An Item is what a section could import as a tool: a server's tool, or an API's operation.
type Item struct {
	// Name is the item's own name, which may be any text.
	Name string
	// Labels have the form kind:value, as in tag:refunds. Only a pattern that begins with the same kind matches one.
	Labels []string
	// Place tells apart items that have the same Name, as in "GET /tickets".
	Place string
}

// A Selection says which items to offer, and under what names.
type Selection struct {
	// Prefix goes before each tool's name.
	Prefix string
	// Include holds globs of the items' own names and labels, less those of Exclude. Empty means all.
	Include, Exclude []string
}

// Includes reports whether the item is to be offered.
func (s Selection) Includes(item Item) bool {
	included := len(s.Include) == 0 || slices.ContainsFunc(s.Include, item.matches)
	return included && !slices.ContainsFunc(s.Exclude, item.matches)
}

func (item Item) matches(pattern string) bool {
	if matchesName(pattern, item.Name) {
		return true
	}
	wantedKind, wantedValue, isLabel := strings.Cut(pattern, ":")
	return isLabel && slices.ContainsFunc(item.Labels, func(label string) bool {
		kind, value, _ := strings.Cut(label, ":")
		return kind == wantedKind && matchesName(wantedValue, value)
	})
}

// matchesName takes the name as it is or as made legal, because a glob's * stops at a slash.
func matchesName(pattern, name string) bool {
	if pattern == name {
		return true
	}
	if !strings.ContainsAny(pattern, `*?[\`) {
		return len(pattern) <= len(name) && pattern == LegalName(name)
	}
	own, _ := path.Match(pattern, name)
	legal, _ := path.Match(pattern, LegalName(name))
	return own || legal
}

// Unmatched returns a complaint for each of a key's patterns that matches none of the items.
// owner is what has the items, as in "server".
func (s Selection) Unmatched(key string, patterns []string, owner string, items []Item) (complaints []string) {
	for _, pattern := range patterns {
		if slices.ContainsFunc(items, func(item Item) bool { return item.matches(pattern) }) {
			continue
		}
		advice := fmt.Sprintf("write the %s's own names, without the prefix", owner)
		if nearest := suggest.Nearest(strings.TrimPrefix(pattern, s.Prefix), namesAndLabels(items)); nearest != "" {
			advice = fmt.Sprintf("did you mean %q?", nearest)
		}
		complaints = append(complaints, fmt.Sprintf("%s %q matches no tool; %s", key, pattern, advice))
	}
	return complaints
}

func namesAndLabels(items []Item) []string {
	var names, labels []string
	for _, item := range items {
		names = append(names, item.Name)
		labels = append(labels, item.Labels...)
	}
	slices.Sort(labels)
	return append(names, slices.Compact(labels)...)
}

// LegalName replaces each character that OpenAI does not allow in a name with an underscore.
func LegalName(name string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, name)
}

// Names returns a legal and distinct name for each item, with the prefix. The names do not
// depend on the items' order, so a rule cannot slip from one tool to another.
func (s Selection) Names(items []Item) []string {
	names := make([]string, len(items))
	uses, ownUses := map[string]int{}, map[string]int{}
	for i, item := range items {
		names[i] = LegalName(s.Prefix + item.Name)
		uses[names[i]]++
		ownUses[item.Name]++
	}
	taken := map[string]bool{}
	var needDigest []int
	for i, item := range items {
		name := names[i]
		// Of several that would have one name, it stays with the one that was written so.
		hasFirstClaim := item.Name == LegalName(item.Name) && ownUses[item.Name] == 1
		if name != "" && len(name) <= maxName && (uses[name] == 1 || hasFirstClaim) {
			taken[name] = true
		} else {
			needDigest = append(needDigest, i)
		}
	}
	slices.SortFunc(needDigest, func(a, b int) int {
		return cmp.Or(cmp.Compare(items[a].Name, items[b].Name), cmp.Compare(items[a].Place, items[b].Place))
	})
	for _, i := range needDigest {
		identity := items[i].Name
		if ownUses[identity] > 1 {
			identity += " " + items[i].Place
		}
		names[i] = withDigest(names[i], identity, taken)
		taken[names[i]] = true
	}
	return names
}

// withDigest ends name with a digest of identity, such that it fits and is not taken.
func withDigest(name, identity string, taken map[string]bool) string {
	digest := sha256.Sum256([]byte(identity))
	for {
		suffix := fmt.Sprintf("_%x", digest[:4])
		candidate := name[:min(len(name), maxName-len(suffix))] + suffix
		if !taken[candidate] {
			return candidate
		}
		digest = sha256.Sum256(digest[:])
	}
}
