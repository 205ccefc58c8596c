package manifest

import (
	"encoding/json"
	"regexp"
	"slices"

	"github.com/tailscale/hujson"
)

// maxCommentedJSON bounds how deep hujson recurses.
const maxCommentedJSON = 1 << 20

var (
	beginsAsJSON = regexp.MustCompile(`^\s*[{/]`)
	// clientKey finds a client's configuration in text that cannot be parsed.
	clientKey    = regexp.MustCompile(`"mcpServers"\s*:|"servers"\s*:\s*\{`)
	slashComment = regexp.MustCompile(`(?m)^[ \t]*/[/*]`)
)

// withoutJSONComments blanks the comments that editors allow in JSON, and YAML does not. Lines keep their numbers.
func withoutJSONComments(text []byte) []byte {
	if len(text) > maxCommentedJSON || !beginsAsJSON.Match(text) || json.Valid(text) {
		return text
	}
	standard, err := hujson.Standardize(slices.Concat(text, []byte("\n"))) // A comment needs the end of its line.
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
