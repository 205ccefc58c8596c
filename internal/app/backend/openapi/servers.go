package openapi

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/mcptools/mcp-tools/internal/app/backend/openapi/document"
)

// baseURL returns the address that the operation's path follows, and its identity for a destination.
func (im *importer) baseURL(op operation) (base, identity string, _ error) {
	usual := im.server(im.doc.Root)
	named := cmp.Or(im.server(op.node), im.server(op.pathItem), usual)
	if im.url.Value != "" {
		if usual != "" && named != usual {
			im.otherServers[named] = true
		}
		return im.url.Value, im.url.Identity, nil
	}
	address, err := url.Parse(named)
	home := im.doc.Address()
	if err == nil && home != nil {
		address = home.ResolveReference(address)
		if named == "" {
			address.Path, address.RawPath, address.RawQuery = "", "", ""
		}
		address.User = nil
	}
	if err != nil || address.Host == "" || strings.ContainsAny(named, "{}") {
		const message = "%s: the document does not say where the API is; set `url` to its address, base path included"
		return "", "", &document.Refusal{Message: fmt.Sprintf(message, op.node.Place())}
	}
	if home != nil && im.hasCredentials() && !document.SameOrigin(home, address) {
		im.otherServers[address.Scheme+"://"+address.Host] = true
	}
	return address.String(), address.String(), nil
}

// server returns the first server that a part of the document names, which may be relative, or "".
func (im *importer) server(part *document.Node) string {
	if isSwagger(im.doc) && part == im.doc.Root {
		return im.swaggerServer()
	}
	server := part.Get("servers").At("/0")
	address := strings.TrimSpace(server.Get("url").Text())
	for name, variable := range server.Get("variables").Members() {
		address = strings.ReplaceAll(address, "{"+name+"}", variable.Get("default").Text())
	}
	return address
}

func (im *importer) swaggerServer() string {
	root := im.doc.Root
	host, basePath := root.Get("host").Text(), "/"+strings.TrimLeft(root.Get("basePath").Text(), "/")
	schemes := root.Get("schemes").Texts()
	switch {
	case host == "":
		return basePath
	case len(schemes) == 0 && im.doc.Address() != nil:
		return "//" + host + basePath
	case len(schemes) == 0 || slices.Contains(schemes, "https"):
		return "https://" + host + basePath
	}
	return "http://" + host + basePath
}

func (im *importer) warnOfServers() {
	for _, server := range slices.Sorted(maps.Keys(im.otherServers)) {
		if im.url.Value != "" {
			im.warnf("some operations name the server %s, but are sent to `url` like the rest; if they need that "+
				"server, give them an entry of their own", server)
		} else {
			im.warnf("the document sends its credentials to %s, and whoever serves the document can change that; "+
				"set `url`", server)
		}
	}
}
