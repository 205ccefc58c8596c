package manifest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	"github.com/tailscale/hujson"
)

// maxBrackets bounds how deep hujson recurses, which has no limit of its own.
const maxBrackets = 50_000

// ErrTooManyBrackets is an error of [StandardJSON].
var ErrTooManyBrackets = fmt.Errorf("it has more than %d arrays and objects", maxBrackets)

// StandardJSON blanks the comments and trailing commas that editors allow. Lines keep their numbers.
func StandardJSON(text []byte) ([]byte, error) {
	if bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) > maxBrackets {
		return nil, ErrTooManyBrackets
	}
	return hujson.Standardize(slices.Concat(text, []byte("\n"))) // A comment needs the end of its line.
}

var (
	beginsAsJSON = regexp.MustCompile(`^\s*[{/]`)
	// clientKey finds a client's configuration in text that cannot be parsed.
	clientKey    = regexp.MustCompile(`"mcpServers"\s*:|"servers"\s*:\s*\{`)
	slashComment = regexp.MustCompile(`(?m)^[ \t]*/[/*]`)
)

// withoutJSONComments blanks the comments that editors allow in JSON, and YAML does not.
func withoutJSONComments(text []byte) []byte {
	if !beginsAsJSON.Match(text) || json.Valid(text) {
		return text
	}
	standard, err := StandardJSON(text)
	if err != nil {
		return text
	}
	return standard
}

// isClientConfig reports whether root has servers by name, as an MCP client's configuration does, and no tools.
func isClientConfig(root *Node) bool {
	if root.Get("tools") != nil {
		return false
	}
	if servers := root.Get("mcpServers"); servers != nil {
		return servers.kind == mapping && !servers.aliased
	}
	servers := root.At("mcp").Get("servers") // VS Code's settings.json has them under mcp.
	isSetting := func(n *Node) bool { return n.kind != mapping }
	return servers != nil && servers.kind == mapping && !slices.ContainsFunc(servers.items, isSetting)
}

func reportClientConfig(r *report) {
	r.at(0, "this is an MCP client's configuration, not a manifest; run `mcp-tools init --from %s` to make one of it",
		r.path)
}
