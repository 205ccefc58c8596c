package openapi

import (
	"cmp"
	"context"
	"strings"

	"github.com/mcptools/mcp-tools/internal/app/backend/openapi/document"
)

// An Outline is what a document says that belongs in a manifest. All its text is the document's own.
type Outline struct {
	Title string
	// URL is empty if the document does not say where the API is.
	URL        string
	Operations int
	// Credential is the zero value if the API wants none.
	Credential Credential
}

// A Credential says how an API wants to be given a secret.
type Credential struct {
	// In is header, query or cookie, and Name is that of the parameter there.
	In, Name string
	// Scheme, such as Bearer, goes before the secret.
	Scheme string
}

// OutlineFile reads the document in a file.
func OutlineFile(ctx context.Context, path string) (Outline, error) {
	return outline(ctx, &api{documentFile: path})
}

// OutlineURL fetches the document at a valid URL.
func OutlineURL(ctx context.Context, address string) (Outline, error) {
	return outline(ctx, &api{documentURL: address})
}

func outline(ctx context.Context, a *api) (Outline, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	doc, err := a.readDocument(ctx)
	if err != nil {
		return Outline{}, err
	}
	im := &importer{api: a, imported: &imported{}, doc: doc}
	operations, err := im.operations()
	if err != nil {
		return Outline{}, err
	}
	base, _, _ := im.baseURL(operation{node: doc.Root}) // Its only error is that the document does not say.
	return Outline{
		Title: doc.Root.At("/info/title").Text(), URL: base, Operations: len(operations),
		Credential: usualCredential(doc),
	}, nil
}

func securitySchemes(doc *document.Document) *document.Node {
	return cmp.Or(doc.Root.At("/components/securitySchemes"), doc.Root.Get("securityDefinitions"))
}

// usualCredential takes the first scheme that all operations require, or else the first that is declared.
func usualCredential(doc *document.Document) Credential {
	schemes := securitySchemes(doc)
	for _, names := range []*document.Node{doc.Root.At("/security/0"), schemes} {
		for name := range names.Members() {
			if scheme, err := doc.Resolve(schemes.Get(name)); err == nil && scheme != nil {
				return credentialOf(scheme)
			}
		}
	}
	return Credential{}
}

func credentialOf(scheme *document.Node) Credential {
	kind := scheme.Get("type").Text()
	switch {
	case kind == "apiKey":
		return Credential{In: scheme.Get("in").Text(), Name: scheme.Get("name").Text()}
	case kind == "mutualTLS":
		return Credential{}
	case kind == "basic", strings.EqualFold(scheme.Get("scheme").Text(), "basic"):
		return Credential{In: "header", Name: "Authorization", Scheme: "Basic"}
	}
	return Credential{In: "header", Name: "Authorization", Scheme: "Bearer"}
}
