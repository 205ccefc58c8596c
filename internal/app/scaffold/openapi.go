package scaffold

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcptools/mcp-tools/internal/app/backend/openapi"
)

var versionKeyInYAML = regexp.MustCompile(`(?m)^["']?(openapi|swagger)["']? *:`)

// isOpenAPI reports whether text, in JSON or YAML, has the top-level key openapi or swagger.
func isOpenAPI(text []byte) bool {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true))
	if decoder.PeekKind() != '{' {
		return versionKeyInYAML.Match(text)
	}
	_, _ = decoder.ReadToken() // It is the brace.
	for decoder.PeekKind() == '"' {
		key, err := decoder.ReadToken()
		if err != nil {
			return false
		}
		if name := key.String(); name == "openapi" || name == "swagger" {
			return true
		}
		if decoder.SkipValue() != nil {
			return false
		}
	}
	return false
}

const apisComment = `# With confirm: writes, every operation asks, except those that use GET or HEAD.
# To offer only some operations, add: include: [list*, "tag:refunds"]
`

// manyOperations is the most tools that OpenAI takes.
const manyOperations = 128

// An api is an entry of the manifest's `apis`.
type api struct {
	Name    string            `yaml:"name"`
	OpenAPI string            `yaml:"openapi"`
	URL     string            `yaml:"url"`
	Headers map[string]string `yaml:"headers,omitempty"`
	Query   map[string]string `yaml:"query,omitempty"`
	Confirm string            `yaml:"confirm"`
}

func fromDocumentFile(ctx context.Context, path, manifestDir string) (*Draft, error) {
	outline, err := openapi.OutlineFile(ctx, path)
	if err != nil {
		return nil, err
	}
	return draftAPI(outline, pathFrom(manifestDir, path), newVariables(""))
}

func fromDocumentURL(ctx context.Context, address string) (*Draft, error) {
	if parsed, err := url.Parse(address); err != nil || parsed.Host == "" {
		return nil, errors.New("--from is not a valid URL")
	}
	outline, err := openapi.OutlineURL(ctx, address)
	if err != nil {
		return nil, err
	}
	variables := newVariables("")
	return draftAPI(outline, variables.holdSecrets("document", "", address, escape), variables)
}

// draftAPI always writes a url, so that a later change to the document cannot send the credential elsewhere.
func draftAPI(outline openapi.Outline, location string, variables *variables) (*Draft, error) {
	stem := apiName(outline.Title)
	entry := api{Name: strings.ToLower(stem), OpenAPI: location, URL: escape(outline.URL), Confirm: "writes"}
	var notes []string
	if entry.URL == "" {
		entry.URL = "${" + stem + "_URL}"
		notes = append(notes, "the document does not say where the API is; set "+stem+"_URL to its address")
	}
	secret := "${" + stem + "_TOKEN}"
	switch c := outline.Credential; c.In {
	case "query":
		entry.Query = map[string]string{c.Name: secret}
	case "cookie":
		entry.Headers = map[string]string{"Cookie": escape(c.Name) + "=" + secret}
	case "header":
		entry.Headers = map[string]string{c.Name: strings.TrimSpace(c.Scheme + " " + secret)}
		if c.Scheme == "Basic" {
			notes = append(notes, "the API takes Basic authentication, so "+stem+"_TOKEN is user:password in base64")
		}
	}
	if outline.Credential.In != "" && outline.URL != "" {
		notes = append(notes, fmt.Sprintf("the credential will be sent to %q, which the document names", outline.URL))
	}
	if outline.Operations > manyOperations {
		notes = append(notes, fmt.Sprintf("the API has %d operations, more than a model should be offered; "+
			"choose some with `include`", outline.Operations))
	}
	text, err := render(apisComment, "apis", []api{entry})
	return &Draft{Manifest: text, Variables: variables.usedIn(string(text)), Notes: notes}, err
}

// apiName makes the start of a variable's name of a title: "Swagger Petstore" gives PETSTORE.
func apiName(title string) string {
	for word := range strings.FieldsSeq(strings.ToUpper(title)) {
		word = notInName.ReplaceAllString(word, "")
		if word != "" && word[0] > '9' && !slices.Contains([]string{"THE", "SWAGGER", "OPENAPI"}, word) {
			return word
		}
	}
	return "API"
}
