package scaffold

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/app/manifest"
)

const (
	maxClientConfig = 1 << 20
	// maxPrefix leaves most of a name's 64 characters to the tool.
	maxPrefix = 20
)

const serversComment = `# With confirm: writes, a tool asks unless its server says that it only reads.
# An optional server that does not start costs only its own tools.
`

// An object is a JSON object of a client's configuration.
type object = map[string]any

// A client is the configuration of an MCP client, while it becomes a manifest.
type client struct {
	manifestDir string
	// workspace is the folder in which the client starts its servers.
	workspace string
	// inputs are the values for which VS Code prompts, by id.
	inputs    map[string]object
	variables *variables
	notes     []string
}

func fromClient(path string, config []byte, manifestDir string) (*Draft, error) {
	root, err := parseJSON(config)
	if err != nil {
		return nil, err
	}
	if settings, ok := root["mcp"].(object); ok { // VS Code's settings.json.
		root = settings
	}
	entries, _ := root["servers"].(object)
	if named, ok := root["mcpServers"].(object); ok {
		entries = named
	}
	if len(entries) == 0 {
		return nil, errors.New(`there is no server under "mcpServers" or "servers", and no key "openapi" or "swagger"`)
	}
	c := &client{
		manifestDir: manifestDir, workspace: workspaceOf(path),
		inputs: inputsOf(root), variables: newVariables(string(config)),
	}
	servers := c.servers(entries)
	if len(servers) == 0 {
		return nil, errors.New("no server can be used: " + strings.Join(c.notes, "; "))
	}
	text, err := render(serversComment, "servers", servers)
	return &Draft{Manifest: text, Variables: c.variables.usedIn(string(text)), Notes: c.notes}, err
}

var linePosition = regexp.MustCompile(`line \d+, column \d+`)

// parseJSON allows comments and trailing commas. Its error quotes nothing, as the text has secrets.
func parseJSON(text []byte) (root object, _ error) {
	if len(text) > maxClientConfig {
		return nil, fmt.Errorf("this is no OpenAPI document, and a client's configuration is at most %d MiB",
			maxClientConfig>>20)
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, errors.New("the file is empty")
	}
	standard, err := manifest.StandardJSON(text)
	if errors.Is(err, manifest.ErrTooManyBrackets) {
		return nil, fmt.Errorf("this is no client's configuration: %w", err)
	}
	if err != nil {
		return nil, fmt.Errorf(`this is not JSON at %s; look for a missing comma or bracket, curly quotes, a `+
			`non-breaking space, or a \ that should be \\`, linePosition.FindString(err.Error()))
	}
	decoder := json.NewDecoder(bytes.NewReader(standard))
	decoder.UseNumber()
	if decoder.Decode(&root) != nil {
		return nil, errors.New(`a client's configuration is a JSON object, as in {"mcpServers": {…}}`)
	}
	return root, nil
}

// workspaceOf returns the project to which a configuration belongs. One for all of a user's projects
// gets the current folder.
func workspaceOf(path string) string {
	folder := filepath.Dir(path)
	if name := filepath.Base(folder); name == ".vscode" || name == ".cursor" {
		folder = filepath.Dir(folder)
	}
	home, _ := os.UserHomeDir()
	settings, _ := os.UserConfigDir()
	inSettings := settings != "" && strings.HasPrefix(folder, settings+string(filepath.Separator))
	if current, err := os.Getwd(); err == nil && (folder == home || inSettings) {
		return current
	}
	return folder
}

func inputsOf(root object) map[string]object {
	inputs := map[string]object{}
	listed, _ := root["inputs"].([]any)
	for _, item := range listed {
		input, _ := item.(object)
		if id, ok := input["id"].(string); ok {
			inputs[id] = input
		}
	}
	return inputs
}

// servers leaves out, with a note, each entry that cannot be used.
func (c *client) servers(entries object) (servers []server) {
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		s, err := c.server(name, entries[name])
		if err != nil {
			c.notef("%q is left out: %v", name, err)
			continue
		}
		servers = append(servers, s)
	}
	if len(servers) == 1 {
		return servers
	}
	// A client keeps apart the tools of two servers that have the same name. Here only a prefix can.
	taken := map[string]bool{}
	for i, s := range servers {
		legal := backend.LegalName(s.Name)
		stem := strings.Trim(legal[:min(len(legal), maxPrefix)], "_-")
		if stem == "" {
			stem = "server"
		}
		unique := firstFree(stem, func(name string) bool { return taken[name] })
		taken[unique] = true
		servers[i].Prefix = unique + "_"
	}
	return servers
}

func (c *client) notef(format string, args ...any) {
	c.notes = append(c.notes, fmt.Sprintf(format, args...))
}

// firstFree returns name, or name with the first number that makes it free.
func firstFree(name string, taken func(string) bool) string {
	free := name
	for number := 2; taken(free); number++ {
		free = fmt.Sprintf("%s_%d", name, number)
	}
	return free
}
