package openapi

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/app/backend/openapi/document"
)

// fetchTimeout bounds the fetching of a document, with all the files that it refers to.
const fetchTimeout = time.Minute

func (a *api) readDocument(ctx context.Context) (doc *document.Document, err error) {
	if a.documentURL == "" {
		doc, err = document.ReadFile(a.documentFile)
	} else {
		address, _ := url.Parse(a.documentURL) // The manifest's reader has checked it.
		doc, err = document.Fetch(address, func(u *url.URL) (*http.Response, error) { return a.get(ctx, u) })
	}
	if err != nil {
		return nil, err
	}
	return doc, checkVersion(doc.Root)
}

func (a *api) get(ctx context.Context, address *url.URL) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, backend.WithoutURL(err)
	}
	// A document often lies on another host than its API, and that host must not learn the credentials.
	if own, err := url.Parse(a.url.Value); err == nil && document.SameOrigin(own, address) {
		if err := a.addCredentials(req); err != nil {
			return nil, err
		}
	}
	req.Header.Set("Accept", "application/json, application/yaml, */*")
	resp, err := backend.HTTPClient(true).Do(req)
	return resp, backend.WithoutURL(err)
}

func (a *api) addCredentials(req *http.Request) error {
	noCall := func(string) (string, bool) { return "", false }
	for name, template := range a.headers {
		if value, complete := template.Fill(noCall); complete {
			req.Header.Set(name, value)
		}
	}
	query := req.URL.Query()
	for name, template := range a.query {
		if value, complete := template.Fill(noCall); complete {
			query.Set(name, value)
			req.URL.RawQuery = query.Encode()
		}
	}
	return a.oauth.Authorize(req.Context(), req.Header)
}

func checkVersion(root *document.Node) error {
	swagger, openAPI := root.Get("swagger").Text(), root.Get("openapi").Text()
	switch {
	case strings.HasPrefix(swagger, "2"), strings.HasPrefix(openAPI, "3"):
		return nil
	case swagger+openAPI != "":
		return fmt.Errorf("%s: version %q cannot be read; use Swagger 2.0, or OpenAPI 3", root.Place(), swagger+openAPI)
	}
	return fmt.Errorf("%s: this is no OpenAPI document, since it has no `openapi` or `swagger` version", root.Place())
}

func isSwagger(doc *document.Document) bool { return doc.Root.Get("swagger").Text() != "" }
