package httpcall

import (
	"maps"
	"slices"
	"strings"

	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/app/manifest/placeholder"
)

// pairs are the parameters of a query, or cookies. Their literals are escaped already.
type pairs []pair

type pair struct {
	// key includes the "=", if it has one.
	key   string
	value placeholder.Template
}

// parsePairs reads the setting with the given key.
func parsePairs(setting string, declared map[string]placeholder.Template, diags *backend.Diagnostics) (parsed pairs) {
	for _, key := range slices.Sorted(maps.Keys(declared)) {
		diags.Template([]string{setting, key}, declared[key])
		parsed = append(parsed, pair{escape(key) + "=", declared[key].MapLiterals(escape)})
	}
	return parsed
}

// fill leaves out a pair whose argument is absent.
func (ps pairs) fill(s *spelling) (filled []string) {
	for _, p := range ps {
		if name, sole := p.value.Sole(); sole {
			filled = append(filled, ps.spell(p, name, s)...)
		} else if text, ok := s.fill(p.value, escape); ok {
			filled = append(filled, p.key+text)
		}
	}
	return filled
}

// spell returns what becomes of a pair whose value is one argument, which may be many pairs.
func (ps pairs) spell(p pair, argument string, s *spelling) (filled []string) {
	style, value := s.styles[argument], s.args.Values[argument]
	_, isObject := value.(map[string]any)
	hasOwnKeys := isObject && style.Explode && style.Layout != Brackets
	fields, err := style.fields("", value)
	s.refuse(argument, err)
	for _, f := range fields {
		key := p.key
		switch {
		case hasOwnKeys:
			key = escape(f.key) + "="
		case f.key != "":
			key = strings.TrimSuffix(p.key, "=") + escape(f.key) + "="
		}
		// Otherwise a key could replace a credential or a fixed value.
		isTaken := func(other pair) bool { return other.key != p.key && strings.EqualFold(other.key, key) }
		if hasOwnKeys && slices.ContainsFunc(ps, isTaken) {
			s.refusals.Add([]string{argument}, "must not have a key that is the name of another parameter")
		}
		filled = append(filled, key+style.join(f, escape))
	}
	return filled
}
