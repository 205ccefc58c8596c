package scaffold

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mcptools/mcp-tools/internal/redact"
)

// variables gives out the names of a draft's variables, so that no two values share one.
type variables struct {
	// values has every name that is taken. The value is empty if the user has to give it.
	values map[string]string
	// asked has the name for each of a client's prompts.
	asked map[string]string
}

// newVariables reserves the names to which the source's own text refers.
func newVariables(text string) *variables {
	v := &variables{values: map[string]string{}, asked: map[string]string{}}
	for _, m := range reference.FindAllStringSubmatch(text, -1) {
		if named := environmentReference.FindStringSubmatch(m[1]); named != nil {
			v.values[named[1]] = ""
		}
	}
	// A prompt for a "path" or a "user" does not mean these, which every shell has.
	for _, name := range []string{"PATH", "HOME", "USER", "USERNAME", "PWD", "SHELL", "LANG", "HOSTNAME"} {
		v.values[name] = ""
	}
	return v
}

// hold moves value to a variable, and returns the reference to it. It takes the first of the names that is free.
func (v *variables) hold(value string, names ...string) string {
	taken := func(name string) bool {
		held, taken := v.values[name]
		return taken && held != value
	}
	name := firstFree(names[len(names)-1], taken)
	if i := slices.IndexFunc(names, func(name string) bool { return !taken(name) }); i >= 0 {
		name = names[i]
	}
	v.values[name] = value
	return "${" + name + "}"
}

// holdSecrets moves each secret in text to a variable, and has spell write what lies between them.
func (v *variables) holdSecrets(owner, label, text string, spell func(string) string) string {
	var out strings.Builder
	done := 0
	for _, secret := range findSecrets(label, text) {
		out.WriteString(spell(text[done:secret.start]))
		out.WriteString(v.hold(text[secret.start:secret.end], secretName(owner, secret.label)))
		done = secret.end
	}
	return out.String() + spell(text[done:])
}

// ask returns the name of the variable that stands for a prompt.
func (v *variables) ask(prompt, name string) string {
	if v.asked[prompt] == "" {
		v.asked[prompt] = firstFree(name, func(name string) bool {
			_, taken := v.values[name]
			return taken
		})
		v.values[v.asked[prompt]] = ""
	}
	return v.asked[prompt]
}

// requiredVariable also matches an escaped $${, so that what follows one is no variable.
var requiredVariable = regexp.MustCompile(`\$\$\{|\$\{(\w+)\}`)

// usedIn returns the variables that a manifest needs. Those of a server that was left out are not among them.
func (v *variables) usedIn(manifest string) (used []Variable) {
	seen := map[string]bool{"": true}
	for _, m := range requiredVariable.FindAllStringSubmatch(manifest, -1) {
		if name := m[1]; !seen[name] {
			seen[name] = true
			used = append(used, Variable{Name: name, Value: v.values[name]})
		}
	}
	return used
}

var (
	wordBoundary = regexp.MustCompile(`([a-z])([A-Z])`)
	notInName    = regexp.MustCompile(`[^A-Z0-9]+`)
)

// variableName spells any text as a variable's name: apiKey and api-key become API_KEY.
func variableName(text string) string {
	upper := strings.ToUpper(wordBoundary.ReplaceAllString(text, "${1}_$2"))
	name := strings.Trim(notInName.ReplaceAllString(upper, "_"), "_")
	if name == "" || name[0] <= '9' {
		return "MCP_" + name
	}
	return name
}

// secretName returns a name by which a manifest knows to mask the value.
func secretName(owner, label string) string {
	name := variableName(owner + "_" + label)
	if !redact.SecretName(name) {
		name = variableName(name + "_SECRET")
	}
	return name
}
