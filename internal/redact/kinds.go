package redact

import (
	"slices"
	"strings"
)

// A Func rewrites text. field is the key under which the text stands in a JSON
// result, and otherwise "".
type Func func(field, text string) string

// Kinds are the kinds of data that a rule can redact, by name.
var Kinds = map[string]Func{"email": email, "card": card, "secret": secret}

var (
	// An address is matched with what follows it in a Git remote.
	address = pattern(`\bgit@[\w.-]+:\w|[\pL\pN_][\pL\pN._%+'-]*(?:@|%40)(?:[\pL\pN-]+\.)+\pL{2,}`)
	// These end names such as logo@2x.png, and are not top-level domains.
	fileEndings = strings.Fields(`png jpg jpeg gif svg webp avif ico pdf css js mjs ts json yaml yml txt html
		tgz gz patch service socket timer`)
)

func email(_, text string) string { return mask(text, findEmails(text)) }

func findEmails(text string) []span {
	if !strings.Contains(text, "@") && !strings.Contains(text, "%40") {
		return nil
	}
	return find(address(), text, func(found string) bool {
		ending := strings.ToLower(found[strings.LastIndex(found, ".")+1:])
		return !strings.Contains(found, ":") && !slices.Contains(fileEndings, ending)
	})
}

var (
	// A fraction is matched only so that its digits are passed over.
	digitRun   = pattern(`\b\d{1,12}\.\d+|\d{4,}(?:[ \x{a0}-]\d{3,})*`)
	digitGroup = pattern(`\d+`)
)

func card(_, text string) string { return mask(text, findCards(text)) }

func findCards(text string) []span {
	var spans []span
	longEnough := func(run string) bool { return len(run) >= 13 && !strings.Contains(run, ".") }
	for _, found := range find(digitRun(), text, longEnough) {
		run := text[found.start:found.end]
		// A card may stand beside other numbers, such as a year or its security code.
		groups := digitGroup().FindAllStringIndex(run, -1)
		for i, first := range groups {
			if n := cardGroups(run, groups[i:]); n > 0 {
				start := found.start + first[0]
				spans = append(spans, span{label: start, start: start, end: found.start + groups[i+n-1][1]})
			}
		}
	}
	return spans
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
