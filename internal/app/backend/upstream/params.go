package upstream

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// From MCP 2026-07-28 on, a property with x-mcp-header has its argument repeated in a header, for
// gateways to route by. go-sdk would do that only for a listing that it decoded itself, which the tap prevents.
const (
	paramHeaderPrefix = "Mcp-Param-"
	encodedPrefix     = "=?base64?"
	encodedSuffix     = "?="
)

// paramHeaders gives, for each header's name, the path of its argument.
type paramHeaders map[string][]string

func readParamHeaders(inputSchema json.RawMessage) (paramHeaders, error) {
	var root map[string]any
	_ = json.Unmarshal(inputSchema, &root) // What cannot be read has no headers.
	headers := paramHeaders{}
	return headers, headers.collect(root, nil)
}

func (h paramHeaders) collect(object map[string]any, parent []string) error {
	properties, _ := object["properties"].(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		property, _ := properties[name].(map[string]any)
		path := slices.Concat(parent, []string{name})
		if annotation, annotated := property["x-mcp-header"]; annotated {
			if problem := h.add(annotation, property["type"], path); problem != "" {
				return fmt.Errorf("the x-mcp-header of %q %s", strings.Join(path, "."), problem)
			}
		}
		if err := h.collect(property, path); err != nil {
			return err
		}
	}
	return nil
}

func (h paramHeaders) add(annotation, propertyType any, path []string) (problem string) {
	name, _ := annotation.(string)
	header := http.CanonicalHeaderKey(paramHeaderPrefix + name)
	switch {
	case !httpguts.ValidHeaderFieldName(name):
		return "is not a header's name"
	case h[header] != nil:
		return "is used twice"
	case propertyType == "object", propertyType == "array", propertyType == "number":
		return "is on neither a string, an integer nor a boolean"
	}
	h[header] = path
	return ""
}

// of returns the headers of one call. An argument that is absent or null has none.
func (h paramHeaders) of(arguments json.RawMessage) http.Header {
	if len(h) == 0 {
		return nil
	}
	var root any
	_ = json.Unmarshal(arguments, &root) // They have been validated.
	headers := http.Header{}
	for name, path := range h {
		value := root
		for _, step := range path {
			object, _ := value.(map[string]any)
			value = object[step]
		}
		switch value := value.(type) {
		case string:
			headers.Set(name, headerText(value))
		case bool:
			headers.Set(name, strconv.FormatBool(value))
		case float64:
			if value == math.Trunc(value) && math.Abs(value) < 1<<53 { // The protocol allows no other number.
				headers.Set(name, strconv.FormatInt(int64(value), 10))
			}
		}
	}
	return headers
}

// headerText encodes text that a header cannot carry as it is, or that would pass for encoded.
func headerText(text string) string {
	printable := !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
	looksEncoded := strings.HasPrefix(text, encodedPrefix) && strings.HasSuffix(text, encodedSuffix)
	if printable && !looksEncoded && text == strings.TrimSpace(text) {
		return text
	}
	return encodedPrefix + base64.StdEncoding.EncodeToString([]byte(text)) + encodedSuffix
}
