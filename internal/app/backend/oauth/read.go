package oauth

import (
	"encoding/base64"
	"net/url"
	"slices"
	"strings"

	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/app/manifest"
)

// Read reads the block under `oauth2`. The identity is for a [backend.Destination]: it says as whom calls are
// made, and stays the same when the secret is rotated. headers, which may be nil, are those that stand beside it.
func Read(p *manifest.Parser, block, headers *manifest.Node) (s Settings, identity string) {
	var tokenURL, clientID manifest.Setting
	p.Object(block, "`oauth2`", manifest.Keys{
		"token_url":     func(n *manifest.Node) { tokenURL = p.WebURL(n, manifest.InURL) },
		"client_id":     func(n *manifest.Node) { clientID = readFilled(p, n, manifest.InURL) },
		"client_secret": func(n *manifest.Node) { s.ClientSecret = readFilled(p, n, manifest.InCredential).Value },
		"scopes":        func(n *manifest.Node) { s.Scopes = readScopes(p, n) },
	}, "token_url", "client_id", "client_secret")
	s.TokenURL, s.ClientID = tokenURL.Value, clientID.Value
	if s.ClientSecret != "" {
		// This is how the pair travels to the token endpoint.
		pair := url.QueryEscape(s.ClientID) + ":" + url.QueryEscape(s.ClientSecret)
		p.AddSecrets(s.ClientSecret, base64.StdEncoding.EncodeToString([]byte(pair)))
	}
	if headers != nil {
		for name, value := range p.Entries(headers, "`headers`") {
			if strings.EqualFold(name.Text(), "Authorization") {
				p.IndependentErrorf(value, "`oauth2` sets the Authorization header; keep one of the two")
			}
		}
	}
	scopes := slices.Sorted(slices.Values(s.Scopes))
	return s, backend.Destination("oauth2", tokenURL.Identity, clientID.Identity, scopes)
}

func readFilled(p *manifest.Parser, n *manifest.Node, where manifest.Place) manifest.Setting {
	setting := p.Setting(n, where)
	if strings.TrimSpace(setting.Value) == "" {
		p.Errorf(n, "this is empty; give it a value, or set its variable")
	}
	return setting
}

// readScopes also takes several in one text, with spaces between, as providers print them.
func readScopes(p *manifest.Parser, n *manifest.Node) []string {
	if n.Text() != "" {
		return strings.Fields(p.Setting(n, manifest.InURL).Value)
	}
	read := func(scope *manifest.Node) string { return p.Setting(scope, manifest.InURL).Value }
	return strings.Fields(strings.Join(manifest.Each(p, "`scopes`", read)(n), " "))
}
