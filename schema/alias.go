package schema

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/mcptools/mcp-tools/schema/internal/jsonvalue"
	"github.com/mcptools/mcp-tools/schema/internal/normal"
	"github.com/mcptools/mcp-tools/schema/internal/render"
)

// reserved are the identifiers that cannot name a parameter of CAMEL's Python
// function: the keywords, and the receiver of the method that calls it.
var reserved = strings.Fields(`False None True and as assert async await break class continue def del elif else
	except finally for from global if import in is lambda nonlocal not or pass raise return try while with yield
	self __debug__`)

// aliases stand in for the top-level names that Python cannot use. CAMEL drops a
// tool that has one.
type aliases struct {
	byName, byAlias map[string]string
}

func newAliases(root *normal.Branch) aliases {
	a := aliases{byName: map[string]string{}, byAlias: map[string]string{}}
	for _, p := range root.Properties {
		alias := pythonName(p.Name)
		if alias == p.Name {
			continue
		}
		for a.isAlias(alias) || root.Property(alias) != nil {
			alias += "_"
		}
		a.byName[p.Name], a.byAlias[alias] = alias, p.Name
	}
	return a
}

func (a aliases) isAlias(name string) bool {
	_, ok := a.byAlias[name]
	return ok
}

func pythonName(name string) string {
	// Go and Python disagree on some modifier letters, compatibility forms and
	// recent scripts. An alias too many is harmless.
	const firstDoubtful = 0xF900
	isLetter := func(r rune) bool { return r < firstDoubtful && unicode.IsLetter(r) && !unicode.Is(unicode.Lm, r) }
	name = strings.Map(func(r rune) rune {
		if isLetter(r) || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, name)
	switch {
	case name == "" || '0' <= name[0] && name[0] <= '9':
		return "_" + name
	case slices.Contains(reserved, name):
		return name + "_"
	}
	return name
}

// rename puts the aliases into a listed schema.
func (a aliases) rename(listed *jsonvalue.Value) {
	properties, required := listed.Get("properties").Members, listed.Get("required").Members
	for i, p := range properties {
		if alias, ok := a.byName[p.Name]; ok {
			properties[i].Name = alias
			if alias != pythonName(p.Name) { // Two names look alike, and a model could not tell which is which.
				render.Describe(p.Value, "Stands for "+strconv.Quote(p.Name)+".")
			}
		}
	}
	for _, name := range required {
		if alias, ok := a.byName[name.Value.Text]; ok {
			name.Value.Text = alias
		}
	}
}

// resolve gives freshly parsed arguments their declared names. It returns the
// aliases that were used, by name, so that errors can name keys as the caller did.
func (a aliases) resolve(arguments *jsonvalue.Value) (used map[string]string, err error) {
	if len(a.byAlias) == 0 {
		return nil, nil
	}
	given := keys{object: arguments}
	for i, m := range arguments.Members {
		name, ok := a.byAlias[m.Name]
		if !ok {
			continue
		}
		if given.has(name) {
			message := "is another name for " + formatPath([]any{name}) + ": give only one of them"
			return nil, refusal(formatPath([]any{m.Name}), message)
		}
		if used == nil {
			used = map[string]string{}
		}
		arguments.Members[i].Name, used[name] = name, m.Name
	}
	return used, nil
}
