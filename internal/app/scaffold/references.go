package scaffold

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/mcptools/mcp-tools/internal/redact"
)

var (
	// reference matches what a client replaces, such as ${env:HOME}, ${input:token} or ${workspaceFolder}.
	reference = regexp.MustCompile(`\$\{([^{}]+)\}`)
	// environmentReference matches the inside of one to an environment variable, which may have a default.
	environmentReference = regexp.MustCompile(`^(?:env:)?([A-Za-z_]\w*)(:-.*)?$`)
)

// setting returns text as a manifest has it, with variables for the client's references and for
// any secret. label is the header, variable or flag whose value it is, or "".
func (c *client) setting(server, label, text string) string {
	m := environmentReference.FindStringSubmatch(strings.Trim(text, "${}"))
	if m != nil && m[2] != "" && namesSecret(label) {
		c.variables.values[m[1]] = m[2][len(":-"):] // The default is a secret.
		return "${" + m[1] + "}"
	}
	return c.variables.holdSecrets(server, label, text, c.translate)
}

func (c *client) translate(text string) string {
	var out strings.Builder
	done := 0
	for _, m := range reference.FindAllStringSubmatchIndex(text, -1) {
		out.WriteString(escape(text[done:m[0]]))
		out.WriteString(c.translateReference(text[m[2]:m[3]]))
		done = m[1]
	}
	return out.String() + escape(text[done:])
}

func escape(literal string) string { return strings.ReplaceAll(literal, "${", "$${") }

func (c *client) translateReference(inside string) string {
	if value, known := c.predefined(inside); known {
		return escape(value)
	}
	if m := environmentReference.FindStringSubmatch(inside); m != nil {
		if m[2] != "" && (redact.SecretName(m[1]) && isWholeSecret(m[2][2:]) || len(findSecrets("", m[2][2:])) > 0) {
			c.variables.values[m[1]] = m[2][2:] // The default is a secret.
			m[2] = ""
		}
		return "${" + m[1] + m[2] + "}"
	}
	// Only the client knows this value, so the user has to give it.
	id, isInput := strings.CutPrefix(inside, "input:")
	name := variableName(id)
	if isInput && c.inputs[id]["password"] == true {
		name = secretName("", id)
	}
	name = c.variables.ask(inside, name)
	fallback, _ := c.inputs[id]["default"].(string)
	if fallback == "" || redact.SecretName(name) || strings.ContainsAny(fallback, "{}") ||
		len(findSecrets("", fallback)) > 0 {
		return "${" + name + "}"
	}
	return "${" + name + ":-" + fallback + "}"
}

// predefined returns the value of a variable that VS Code and Cursor define.
func (c *client) predefined(name string) (value string, known bool) {
	switch name {
	case "workspaceFolder", "workspaceRoot", "cwd":
		return c.workspace, true
	case "workspaceFolderBasename":
		return filepath.Base(c.workspace), true
	case "pathSeparator", "/":
		return string(filepath.Separator), true
	case "userHome":
		home, err := os.UserHomeDir()
		return home, err == nil
	}
	return "", false
}

// resolve replaces the references in a path at once, since a manifest has no variables in paths.
func (c *client) resolve(path string) (_ string, err error) {
	if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
		path = "${userHome}/" + rest
	}
	return reference.ReplaceAllStringFunc(path, func(written string) string {
		inside := written[len("${") : len(written)-len("}")]
		value, _ := c.predefined(inside)
		if m := environmentReference.FindStringSubmatch(inside); value == "" && m != nil {
			if value = os.Getenv(m[1]); value == "" {
				value = strings.TrimPrefix(m[2], ":-")
			}
		}
		if value == "" {
			err = fmt.Errorf("has %q, whose value is not known here", written)
		}
		return value
	}), err
}
