package httpcall

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/app/manifest/placeholder"
)

// An address is a URL taken apart, so that each value is escaped for its place.
// Its literals are escaped already.
type address struct {
	origin   string
	segments []placeholder.Template
	query    pairs
	// strays is [Settings.Strays].
	strays func(path string) bool
}

// parseAddress never quotes the URL in a mistake, because it may hold a secret.
func parseAddress(s Settings, diags *backend.Diagnostics) address {
	at := []string{"url"}
	diags.Template(at, s.URL)
	target, _, _ := s.URL.Cut("#")
	target, inlineQuery, _ := target.Cut("?")
	scheme, rest, hasScheme := target.Cut("://")
	host, path, hasPath := rest.Cut("/")

	a := address{origin: scheme.String() + "://" + host.String(), strays: s.Strays}
	u, err := url.Parse(a.origin)
	if len(scheme.Names())+len(host.Names()) > 0 && (hasScheme || strings.HasPrefix(target.String(), "{{")) {
		diags.Addf(at, "a placeholder cannot be in the scheme or host, or the model would choose the server; put it "+
			"after a /")
	} else if err != nil || u.Hostname() == "" || (u.Scheme != "http" && u.Scheme != "https") {
		diags.Addf(at, "write a URL that starts with http:// or https:// and a host; if it starts with a variable, "+
			"check that variable's value")
	}
	if hasPath {
		a.segments = path.MapLiterals(escapeLiteral).Split("/")
	}
	for _, parameter := range inlineQuery.MapLiterals(escapeLiteral).Split("&") {
		if key, value, ok := parameter.Cut("="); ok && len(key.Names()) == 0 {
			a.query = append(a.query, pair{key.String() + "=", value})
		} else if len(parameter.Parts()) > 0 {
			a.query = append(a.query, pair{"", parameter})
		}
	}
	a.query = append(a.query, parsePairs("query", s.Query, diags)...)
	return a
}

// unfit matches an escape, or a character that a URL cannot hold.
var unfit = regexp.MustCompile(`%[[:xdigit:]]{2}|[^\w.~!$&'()*+,;=:@/?\[\]-]`)

// escapeLiteral escapes what the author left unescaped. One such character
// would make net/url encode the whole path afresh, and turn a value's %2F into /.
func escapeLiteral(text string) string {
	return unfit.ReplaceAllStringFunc(text, func(match string) string {
		if len(match) == len("%00") && match[0] == '%' {
			return match
		}
		return escape(match)
	})
}

// escape leaves only the characters that mean nothing anywhere in a URL.
func escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

func (a address) fill(s *spelling) string {
	target := a.origin + a.fillPath(s)
	if query := a.query.fill(s); len(query) > 0 {
		target += "?" + strings.Join(query, "&")
	}
	return target
}

func (a address) fillPath(s *spelling) (path string) {
	var inPath []string
	for _, segment := range a.segments {
		text, ok := s.fill(segment, escape)
		plain, _ := url.PathUnescape(text)
		names := segment.Names()
		switch {
		case !ok:
			s.refusals.Add(names, "must be given, because it is part of the URL's path")
		case len(names) > 0 && (plain == "" || plain == "." || plain == ".."):
			s.refusals.Add(names, "must not be empty or only dots, because it is a segment of the URL's path")
		}
		path += "/" + text
		inPath = append(inPath, names...)
	}
	plain, _ := url.PathUnescape(path)
	if a.strays != nil && len(inPath) > 0 && len(s.refusals) == 0 && a.strays(plain) {
		s.refusals.Add(inPath, "would make the URL's path lead to something other than this operation")
	}
	return path
}
