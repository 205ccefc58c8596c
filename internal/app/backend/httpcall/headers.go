package httpcall

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/app/manifest/placeholder"
	"github.com/mcptools/mcp-tools/schema"
)

var (
	headerName = regexp.MustCompile("^[\\w!#$%&'*+.^`|~-]+$")
	control    = regexp.MustCompile(`[\x00-\x08\x0a-\x1f\x7f]`)
)

type headers []header

type header struct {
	name  string
	value placeholder.Template
}

func parseHeaders(declared map[string]placeholder.Template, diags *backend.Diagnostics) (parsed headers) {
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		value, at := declared[name], []string{"headers", name}
		diags.Template(at, value)
		switch {
		case !headerName.MatchString(name):
			diags.Addf(at, "%q cannot name a header; use letters, digits and '-'", name)
		case control.MatchString(value.String()):
			diags.Addf(at, "the value has a line break or another control character; write it on one line")
		case strings.EqualFold(name, "Host") && len(value.Names()) > 0:
			diags.Addf(at, "a placeholder cannot be in the host, or the model would choose the server; "+
				"write the host itself")
		}
		parsed = append(parsed, header{name, value})
	}
	return parsed
}

// fitsJSON reports whether a header is true of a body of uncompressed JSON in UTF-8. Under another type the
// server would misread the body: in a form, an argument's & would start a field.
func fitsJSON(name, value string) bool {
	switch http.CanonicalHeaderKey(name) {
	case "Content-Type":
		mediaType, label := parseContentType(value)
		// JSON is plain text too, and some services ask for it under that name.
		isJSON := strings.Contains(mediaType, "json") || mediaType == "text/plain"
		return isJSON && (label == "" || isUTF8(label))
	case "Content-Encoding":
		return value == "" || strings.EqualFold(value, "identity")
	}
	return true
}

// deniesJSON reports whether the header says, whatever the arguments are, that the body is something else.
func (h header) deniesJSON() bool {
	return len(h.value.Names()) == 0 && !fitsJSON(h.name, h.value.String())
}

func (hs headers) denyJSON() bool { return slices.ContainsFunc(hs, header.deniesJSON) }

// diagnoseForJSON records each header that would misname a JSON body.
func (hs headers) diagnoseForJSON(diags *backend.Diagnostics) {
	for _, h := range hs {
		if h.deniesJSON() {
			diags.Addf([]string{"headers", h.name}, "`body` is always JSON in UTF-8, as are the arguments that "+
				"are sent without one; remove this header, or send the fields in `form` or `multipart`")
		}
	}
}

// checkForJSON refuses the arguments that would make a header misname a JSON body.
func (hs headers) checkForJSON(args schema.Arguments, refusals *backend.Refusals) {
	for _, h := range hs {
		text, present := backend.Fill(h.value, args, nil)
		if present && !fitsJSON(h.name, text) {
			refusals.Add(h.value.Names(), "must describe plain JSON in UTF-8, because it is the body's "+h.name)
		}
	}
}

// diagnoseForForm records each header that would misname a body that has a type of its own.
func (hs headers) diagnoseForForm(e Encoding, diags *backend.Diagnostics) {
	for _, h := range hs {
		mediaType, _ := parseContentType(h.value.String())
		isType := strings.EqualFold(h.name, "Content-Type")
		if isType && mediaType != e.MediaType || !isType && h.deniesJSON() {
			diags.Addf([]string{"headers", h.name}, "the body is sent as plain %s; remove this header", e.MediaType)
		}
	}
}

func (hs headers) fill(s *spelling) http.Header {
	filled, refusals := http.Header{}, &s.refusals
	for _, h := range hs {
		text, present := s.fill(h.value, unescaped)
		withTrimmedArguments, _ := s.fill(h.value, trimSpaces)
		switch {
		case control.MatchString(text):
			refusals.Add(h.value.Names(),
				"must not contain a line break or another control character, because it is sent in a header")
		case text != trimSpaces(text) && text != withTrimmedArguments:
			refusals.Add(h.value.Names(), "must not start or end with a space or a tab, which a header would lose")
		case present:
			filled.Add(h.name, text)
		}
	}
	return filled
}

// trimSpaces removes what HTTP drops from both ends of a header's value.
func trimSpaces(text string) string { return strings.Trim(text, " \t") }
