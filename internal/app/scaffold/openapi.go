package scaffold

import (
	"bytes"
	"errors"
	"regexp"

	"github.com/go-json-experiment/json/jsontext"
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

// fromOpenAPI is where a document becomes an entry of `apis`, for a manifest in manifestDir.
func fromOpenAPI(source, string) (*Draft, error) {
	return nil, errors.New("this is an OpenAPI document, which this version cannot import")
}
