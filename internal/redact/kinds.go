package redact

import (
	"regexp"
	"strings"
	"sync"
)

// A Func rewrites text. field is the key under which the text stands in a JSON
// result, and otherwise "".
type Func func(field, text string) string

// Kinds are the kinds of data that a rule can redact, by name.
var Kinds = map[string]Func{"email": email, "card": card, "secret": secret}

// pattern compiles on first use: most processes redact nothing.
func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

var address = pattern(`[\pL\pN_][\pL\pN._%+'-]*(?:@|%40)(?:[\pL\pN-]+\.)+\pL{2,}`)

func email(_, text string) string {
	if !strings.Contains(text, "@") && !strings.Contains(text, "%40") {
		return text
	}
	return address().ReplaceAllLiteralString(text, Mask)
}

var (
	// A fraction is matched only so that its digits are passed over.
	digitRun   = pattern(`\b\d{1,12}\.\d+|\d{4,}(?:[ \x{a0}-]\d{3,})*`)
	digitGroup = pattern(`\d+`)
)

func card(_, text string) string {
	return digitRun().ReplaceAllStringFunc(text, func(run string) string {
		if len(run) < 13 || strings.Contains(run, ".") {
			return run
		}
		// A card may stand beside other numbers, such as a year or its security code.
		groups := digitGroup().FindAllStringIndex(run, -1)
		var out strings.Builder
		copied := 0
		for i, first := range groups {
			n := cardGroups(run, groups[i:])
			if n == 0 {
				continue
			}
			// Of two readings that overlap either may be the card, so one mask covers both.
			if first[0] >= copied {
				out.WriteString(run[copied:first[0]] + Mask)
			}
			copied = max(copied, groups[i+n-1][1])
		}
		return out.String() + run[copied:]
	})
}

// cardGroups returns the largest number of leading groups that spell a card
// number. Payment cards begin with 2 to 6, which spares timestamps.
func cardGroups(run string, groups [][]int) (n int) {
	digits := ""
	for i, g := range groups {
		if digits += run[g[0]:g[1]]; len(digits) > 19 || digits[0] < '2' || digits[0] > '6' {
			break
		}
		if len(digits) >= 13 && luhn(digits) {
			n = i + 1
		}
	}
	return n
}

func luhn(digits string) bool {
	sum := 0
	for i := range len(digits) {
		d := int(digits[len(digits)-1-i] - '0')
		if i%2 == 1 {
			d = d*2%10 + d*2/10
		}
		sum += d
	}
	return sum%10 == 0
}
