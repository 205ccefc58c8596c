package openapi

import (
	"slices"

	"github.com/mcptools/mcp-tools/internal/app/backend/openapi/document"
)

// hasCredentials reports whether the manifest gives the API anything that may be one.
func (a *api) hasCredentials() bool { return len(a.headers)+len(a.query) > 0 || a.oauth != nil }

func (im *importer) warnOfMissingCredential(chosen []operation) {
	if !im.hasCredentials() && slices.ContainsFunc(chosen, im.needsCredential) {
		im.warnf("the document says that it needs a credential, and none is given; add `headers`, `query` or `oauth2`")
	}
}

// needsCredential reads a list of alternatives, of which an empty one lets anybody in.
func (im *importer) needsCredential(op operation) bool {
	security := op.node.Get("security")
	if security == nil {
		security = im.doc.Root.Get("security")
	}
	alternatives := security.Items()
	isEmpty := func(alternative *document.Node) bool { return alternative.Len() == 0 }
	return len(alternatives) > 0 && !slices.ContainsFunc(alternatives, isEmpty)
}
