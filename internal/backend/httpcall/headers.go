package httpcall

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/mcptools/mcp-tools/internal/backend"
	"github.com/mcptools/mcp-tools/internal/placeholder"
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

func parseHeaders(declared map[string]placeholder.Template, review *backend.Review) (parsed headers) {
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		value, at := declared[name], []string{"headers", name}
		review.Template(at, value)
		switch {
		case !headerName.MatchString(name):
			review.Addf(at, "%q cannot name a header; use letters, digits and '-'", name)
		case control.MatchString(value.String()):
			review.Addf(at, "the value has a line break or another control character; write it on one line")
		case strings.EqualFold(name, "Host") && len(value.Names()) > 0:
			review.Addf(at, "a placeholder cannot be in the host, or the model would choose the server; write the host itself")
		}
		parsed = append(parsed, header{name, value})
	}
	return parsed
}

// reviewBodyType refuses to pass JSON off as a form, in which an argument's & would start a field.
func (hs headers) reviewBodyType(review *backend.Review) {
	for _, h := range hs {
		if strings.EqualFold(h.name, "Content-Type") && strings.Contains(strings.ToLower(h.value.String()), "form-urlencoded") {
			review.Addf([]string{"headers", h.name}, "`body` is always JSON; remove this header, or send the fields in `query`")
		}
	}
}

func (hs headers) fill(args schema.Arguments, refusals *backend.Refusals) http.Header {
	filled := http.Header{}
	for _, h := range hs {
		text, ok := backend.Fill(h.value, args, nil)
		if control.MatchString(text) {
			refusals.Add(h.value.Names(), "must not contain a line break or another control character, because it is sent in a header")
		} else if ok {
			filled.Add(h.name, text)
		}
	}
	return filled
}
