package scaffold

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/joho/godotenv"

	"github.com/mcptools/mcp-tools/internal/redact"
)

func (c *client) readProgram(s *server, e *entry, command string) error {
	words := c.splitCommand(command)
	program, err := c.resolve(words[0])
	if err != nil {
		return fmt.Errorf("its command %w", err)
	}
	if program == "" {
		return errors.New("its command is empty")
	}
	if strings.TrimSuffix(filepath.Base(program), ".exe") == "mcp-tools" {
		return errors.New("it is mcp-tools itself")
	}
	if len(findSecrets("", program)) > 0 {
		return errors.New(`its command seems to hold a secret; put the arguments under "args"`)
	}
	s.Command = []string{program}

	env := e.mapping("env")
	flag := ""
	for _, arg := range append(words[1:], e.list("args")...) {
		if strings.HasPrefix(arg, "--") {
			flag = "" // The one before took no value.
		}
		s.Args = append(s.Args, keepOwnVariables(arg, c.setting(e.name, flag, arg), env))
		flag = ""
		if bareFlag.MatchString(arg) {
			flag = arg
		}
	}
	dir, err := c.path(e.text("cwd"))
	if err != nil {
		return fmt.Errorf("its cwd %w", err)
	}
	if dir != c.manifestDir {
		s.Dir = pathFrom(c.manifestDir, dir)
	}
	s.Env = c.environment(e, env)
	return nil
}

// keepOwnVariables leaves a ${NAME} of the server's own env for the server to expand, as mcp-remote does.
func keepOwnVariables(original, translated string, env map[string]string) string {
	for name := range env {
		if own := "${" + name + "}"; strings.Contains(original, own) {
			translated = strings.ReplaceAll(translated, own, "$"+own)
		}
	}
	return translated
}

var (
	// bareFlag matches a flag that may have its value in the next argument.
	bareFlag    = regexp.MustCompile(`^--?[A-Za-z][\w.-]*$`)
	commandWord = regexp.MustCompile(`(?:"[^"]*"|'[^']*'|\S)+`)
	quotedPart  = regexp.MustCompile(`"([^"]*)"|'([^']*)'`)
)

// splitCommand reads a whole command line, which Cursor allows. A path with spaces stays whole.
func (c *client) splitCommand(command string) []string {
	words := commandWord.FindAllString(command, -1)
	if first := words[0]; strings.ContainsAny(first, `/\`) && !quotedPart.MatchString(first) {
		path, _ := c.path(first)
		if info, err := os.Stat(path); err != nil || info.IsDir() {
			return []string{command}
		}
	}
	for i, word := range words {
		words[i] = quotedPart.ReplaceAllString(word, "$1$2")
	}
	return words
}

// path returns the absolute form of a path in the configuration.
func (c *client) path(written string) (string, error) {
	path, err := c.resolve(written)
	if filepath.IsAbs(path) {
		return filepath.Clean(path), err
	}
	return filepath.Join(c.workspace, path), err
}

// environment keeps every value of an envFile out of the manifest, since such a file is private.
func (c *client) environment(e *entry, env map[string]string) map[string]string {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if literal := env[name]; namesSecret(name) && isWholeSecret(literal) {
			env[name] = c.variables.hold(literal, variableName(name), secretName(e.name, name))
		} else {
			env[name] = c.setting(e.name, name, literal)
		}
	}
	file := e.text("envFile")
	if file == "" {
		return env
	}
	fromFile, err := c.readEnvFile(file)
	if err != nil {
		c.notef("%q lacks the variables of its envFile %q: %v", e.name, file, err)
	}
	for _, name := range slices.Sorted(maps.Keys(fromFile)) {
		_, overridden := env[name]
		switch value := fromFile[name]; {
		case overridden:
		case value == "":
			env[name] = ""
		case redact.SecretName(name):
			env[name] = c.variables.hold(value, variableName(name), secretName(e.name, name))
		default:
			env[name] = c.variables.hold(value, variableName(e.name+"_"+name))
		}
	}
	return env
}

func (c *client) readEnvFile(written string) (map[string]string, error) {
	path, err := c.path(written)
	if err != nil {
		return nil, fmt.Errorf("the path %w", err)
	}
	text, err := readFile(path)
	if err != nil {
		return nil, err
	}
	// godotenv would take the $ in a password for a variable, which the clients do not. No text has a NUL.
	values, err := godotenv.Unmarshal(strings.ReplaceAll(string(text), "$", "\x00"))
	if _, nameless := values[""]; err != nil || nameless {
		return nil, errors.New("it is not lines of NAME=value") // The library's message quotes the file.
	}
	for name, value := range values {
		values[name] = strings.ReplaceAll(value, "\x00", "$")
	}
	return values, nil
}
