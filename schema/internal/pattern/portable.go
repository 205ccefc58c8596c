package pattern

import (
	"slices"
	"strings"
	"unicode"
)

// Portable reports whether Python's re compiles the pattern to the same meaning,
// with no lookaround. It admits only syntax known to be shared, because a false
// yes makes CAMEL drop every tool of the server, and a false no only moves the
// pattern to a description.
func (p *Pattern) Portable() bool {
	if p.linear == nil || rewrite(p.Source, unify) != p.Source {
		return false
	}
	tokens := token.FindAllString(p.Source, -1)
	if slices.ContainsFunc(tokens, func(t string) bool { return !portableToken(t) }) {
		return false
	}
	previous := "("
	for i := 0; i < len(tokens); i++ {
		t := tokens[i]
		switch {
		case t[0] == '[':
			length := slices.Index(tokens[i:], "]")
			if length < 2 || !portableClass(tokens[i+1:i+length]) {
				return false
			}
			i += length
		case t == "?" && previous == "(":
			i++
			if i == len(tokens) || tokens[i] != ":" {
				return false
			}
			continue
		case isRepeat(t) && slices.Contains([]string{"(", "|", "^", "$", `\b`, `\B`}, previous):
			return false
		}
		previous = t
	}
	return true
}

func isRepeat(t string) bool {
	return t == "*" || t == "+" || t == "?" || t[0] == '{' && len(t) > 2
}

func portableToken(t string) bool {
	switch {
	case t[0] == '{' && len(t) > 2:
		// RE2 does not count with {01}.
		for bound := range strings.SplitSeq(t[1:len(t)-1], ",") {
			if len(bound) > 1 && bound[0] == '0' {
				return false
			}
		}
		return true
	case t[0] != '\\':
		return true
	case len(t) == 2:
		c := rune(t[1])
		return strings.ContainsRune("dDwWsSbBtnrfv", c) || !unicode.IsLetter(c) && !unicode.IsDigit(c)
	default:
		return !strings.Contains(t, "{")
	}
}

func portableClass(tokens []string) bool {
	isSet := func(t string) bool { return slices.Contains([]string{`\d`, `\D`, `\w`, `\W`, `\s`, `\S`}, t) }
	for i, t := range tokens {
		if t[0] == '[' && i+1 < len(tokens) && tokens[i+1] == ":" {
			return false // [[:alpha:]]
		}
		if t == "-" && i > 0 && i+1 < len(tokens) && (isSet(tokens[i-1]) || isSet(tokens[i+1])) {
			return false // [\w-.]
		}
	}
	return true
}
