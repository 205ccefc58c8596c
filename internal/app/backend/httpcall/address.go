package httpcall

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/app/manifest/placeholder"
	"github.com/mcptools/mcp-tools/schema"
)

// An address is a URL taken apart, so that each value is escaped for its place.
// Its literals are escaped already.
type address struct {
	origin   string
	segments []placeholder.Template
	query    []pair
}

// A pair is a query parameter. Its key includes the "=", if it has one.
type pair struct {
	key   string
	value placeholder.Template
}

// parseAddress never quotes the URL in a mistake, because it may hold a secret.
func parseAddress(s Settings, diags *backend.Diagnostics) address {
	at := []string{"url"}
	diags.Template(at, s.URL)
	target, _, _ := s.URL.Cut("#")
	target, inlineQuery, _ := target.Cut("?")
	scheme, rest, hasScheme := target.Cut("://")
	host, path, hasPath := rest.Cut("/")

	a := address{origin: scheme.String() + "://" + host.String()}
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
	for _, key := range slices.Sorted(maps.Keys(s.Query)) {
		diags.Template([]string{"query", key}, s.Query[key])
		a.query = append(a.query, pair{escape(key) + "=", s.Query[key].MapLiterals(escape)})
	}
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

func (a address) fill(args schema.Arguments, refusals *backend.Refusals) string {
	target := a.origin
	for _, segment := range a.segments {
		text, ok := backend.Fill(segment, args, escape)
		plain, _ := url.PathUnescape(text)
		switch names := segment.Names(); {
		case !ok:
			refusals.Add(names, "must be given, because it is part of the URL's path")
		case len(names) > 0 && (plain == "" || plain == "." || plain == ".."):
			refusals.Add(names, "must not be empty or only dots, because it is a segment of the URL's path")
		}
		target += "/" + text
	}
	var query []string
	for _, p := range a.query {
		query = append(query, p.fill(args)...)
	}
	if len(query) > 0 {
		target += "?" + strings.Join(query, "&")
	}
	return target
}

// fill repeats the key for each item of an array, and leaves it out when an
// argument is absent.
func (p pair) fill(args schema.Arguments) (parameters []string) {
	if items, ok := backend.Spread(p.value, args); ok {
		for _, item := range items {
			parameters = append(parameters, p.key+escape(backend.Text(item)))
		}
	} else if text, ok := backend.Fill(p.value, args, escape); ok {
		parameters = append(parameters, p.key+text)
	}
	return parameters
}
