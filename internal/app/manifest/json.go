package manifest

import (
	"cmp"
	"encoding/json"
	"math/big"
	"regexp"
	"strings"

	"github.com/mcptools/mcp-tools/internal/plainjson"
)

// json returns n as JSON, with its keys in order and its numbers' digits kept.
func (p *Parser) json(n *Node) json.RawMessage { return p.appendJSON(nil, n) }

func (p *Parser) appendJSON(out []byte, n *Node) []byte {
	switch n.kind {
	case null:
		return append(out, "null"...)
	case scalar:
		return append(out, p.scalarJSON(n)...)
	}
	brackets := "[]"
	if n.kind == mapping {
		brackets = "{}"
	}
	out = append(out, brackets[0])
	for i, item := range n.items {
		if i > 0 {
			out = append(out, ',')
		}
		if n.kind == mapping {
			out = append(append(out, plainjson.Quote(n.keys[i].text)...), ':')
		}
		out = p.appendJSON(out, item)
	}
	return append(out, brackets[1])
}

var (
	decimal   = regexp.MustCompile(`^(?:\+|(-))?(\d[\d_]*)?(?:\.(\d*))?([eE][-+]?\d+)?$`)
	otherBase = regexp.MustCompile(`^[-+]?0[xob][[:xdigit:]_]{1,64}$`)
	notFinite = regexp.MustCompile(`^[-+]?\.(?i:inf|nan)$`)
)

// scalarJSON follows YAML 1.2, in which yes, no and dates are strings.
func (p *Parser) scalarJSON(n *Node) string {
	if n.bare {
		switch lower := strings.ToLower(n.text); {
		case lower == "true" || lower == "false":
			return lower
		case notFinite.MatchString(n.text):
			p.Errorf(n, "JSON has no %s; use a finite number", n.text)
			return "0"
		case otherBase.MatchString(n.text):
			if value, ok := new(big.Int).SetString(n.text, 0); ok {
				return value.String()
			}
		default:
			if m := decimal.FindStringSubmatch(n.text); m != nil && m[2]+m[3] != "" {
				return p.numberJSON(n, m[1], strings.ReplaceAll(m[2], "_", ""), m[3], m[4])
			}
		}
	}
	return string(plainjson.Quote(n.text))
}

func (p *Parser) numberJSON(n *Node, sign, whole, fraction, exponent string) string {
	if len(whole) > 1 && whole[0] == '0' {
		p.Errorf(n, "%s could be decimal, octal or text; drop the leading zero, or put it in quotes", n.text)
	}
	whole = cmp.Or(strings.TrimLeft(whole, "0"), "0")
	if fraction != "" {
		fraction = "." + fraction
	}
	return sign + whole + fraction + exponent
}
