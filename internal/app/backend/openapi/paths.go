package openapi

import (
	"cmp"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/mcptools/mcp-tools/internal/app/manifest/placeholder"
)

// pathVariable matches {name}, and the forms {+name} and {name*} of URI templates.
var pathVariable = regexp.MustCompile(`\{\+?([^{}]+?)\*?\}`)

// pathVariables returns the names in a path's key.
func pathVariables(key string) (names []string) {
	key, _, _ = strings.Cut(key, "#")
	for _, match := range pathVariable.FindAllStringSubmatch(key, -1) {
		names = append(names, match[1])
	}
	return names
}

// checkPath refuses a key that could change the host, or leave the base path.
func checkPath(key string) error {
	plain, _ := url.PathUnescape(key)
	if !strings.HasPrefix(key, "/") || hasDotSegment(cmp.Or(plain, key)) {
		return errors.New("a path begins with /, and has no . or .. as a segment")
	}
	return nil
}

func hasDotSegment(path string) bool {
	// Some servers also split at a backslash, or drop what follows a semicolon.
	segments := strings.FieldsFunc(path, func(r rune) bool { return r == '/' || r == '\\' || r == ';' })
	return slices.Contains(segments, ".") || slices.Contains(segments, "..")
}

// urlTemplate joins a base and a path's key, either of which may have a query. arguments are by the variable's name.
func urlTemplate(base, key string, arguments map[string]string) placeholder.Template {
	base, _, _ = strings.Cut(base, "#")
	base, baseQuery, _ := strings.Cut(base, "?")
	key, _, _ = strings.Cut(key, "#") // It only tells apart two keys for one path.
	parts := []placeholder.Part{{Literal: strings.TrimRight(base, "/")}}
	done := 0
	for _, match := range pathVariable.FindAllStringSubmatchIndex(key, -1) {
		argument := arguments[key[match[2]:match[3]]]
		parts = append(parts, placeholder.Part{Literal: key[done:match[0]]}, placeholder.Part{Name: argument})
		done = match[1]
	}
	rest := key[done:]
	switch {
	case baseQuery != "" && strings.Contains(key, "?"):
		rest += "&" + baseQuery
	case baseQuery != "":
		rest += "?" + baseQuery
	}
	return placeholder.Join(append(parts, placeholder.Part{Literal: rest})...)
}

// A route is the segments of a path's key, each split at its variables. It is in lower case, since many
// servers route without regard to case.
type route [][]string

func newRoute(key string) (r route) {
	key, _, _ = strings.Cut(key, "#")
	key, _, _ = strings.Cut(key, "?")
	for _, segment := range segments(strings.ToLower(key)) {
		if strings.Contains(segment, "{") {
			r = append(r, pathVariable.Split(segment, -1))
		} else {
			r = append(r, []string{segment})
		}
	}
	return r
}

// segments leaves out empty ones, as many servers do.
func segments(path string) []string {
	return strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
}

func routesByMethod(operations []operation) map[string][]route {
	routes := map[string][]route{}
	for _, op := range operations {
		routes[op.method] = append(routes[op.method], newRoute(op.path))
	}
	return routes
}

func (r route) matches(path []string) bool {
	return slices.EqualFunc(r, path, func(literals []string, segment string) bool {
		if len(literals) == 1 {
			return literals[0] == segment
		}
		rest, found := strings.CutPrefix(segment, literals[0])
		for i := 1; found && i < len(literals)-1; i++ {
			_, rest, found = strings.Cut(rest, literals[i])
		}
		return found && strings.HasSuffix(rest, literals[len(literals)-1])
	})
}

// outranks reports whether a server would prefer r to other, for being more literal.
func (r route) outranks(other route) bool {
	literalLength := func(literals []string) int { return len(strings.Join(literals, "")) }
	return slices.CompareFunc(r, other, func(a, b []string) int { return literalLength(a) - literalLength(b) }) > 0
}

// strayDetector returns a test of whether a filled path would reach another of the routes than its own. Escaping
// does not prevent that: many servers unescape %2F before they route, and /users/{id} can spell /users/me.
func strayDetector(base string, own route, routes []route) func(path string) bool {
	baseSegments := 0
	if address, err := url.Parse(base); err == nil {
		baseSegments = len(segments(address.Path))
	}
	return func(path string) bool {
		filled := segments(strings.ToLower(path))
		filled = filled[min(baseSegments, len(filled)):]
		isReached := func(other route) bool {
			return other.matches(filled) && (len(other) != len(own) || other.outranks(own))
		}
		return hasDotSegment(path) || slices.ContainsFunc(routes, isReached)
	}
}
