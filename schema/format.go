package schema

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// enforcedFormats are the formats that are checked; any other only describes.
//
// pydantic and zod declare a format for more values than its RFC has, and some of
// their types take only those: a time with no offset, say. So each format comes
// with a function, or nil, that turns such a value into one that the RFC's check
// can judge. The tool still gets what was sent.
var enforcedFormats = map[string]func(string) string{
	"date-time": fullDateTime, "date": nil, "time": fullTime, "duration": wholeDuration,
	"email": asciiName, "hostname": asciiName, "ipv4": nil, "ipv6": nil, "uuid": nil,
	"uri": escapedURL, "uri-reference": escapedURL, "iri": escapedURL, "iri-reference": escapedURL,
	"uri-template": withoutExpressions, "json-pointer": nil, "relative-json-pointer": nil,
}

// No value of the shortFormats is longer than maxShortFormat bytes. Their checks
// would split or copy a long text before they refused it.
var shortFormats = []string{"date", "email", "hostname", "ipv4", "ipv6", "uuid"}

const maxShortFormat = 1024

// formatChecks are the library's, which it hands out only inside a compiled schema.
var formatChecks = sync.OnceValue(func() map[string]*jsonschema.Format {
	checks := map[string]*jsonschema.Format{}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	for name := range enforcedFormats {
		if err := compiler.AddResource("urn:format:"+name, map[string]any{"format": name}); err != nil {
			panic(err) // The resource is a constant.
		}
		checks[name] = compiler.MustCompile("urn:format:" + name).Format
	}
	return checks
})

func hasFormat(name, s string) bool {
	standardise, enforced := enforcedFormats[name]
	if !enforced {
		return true
	}
	if len(s) > maxShortFormat && slices.Contains(shortFormats, name) {
		return false
	}
	check := formatChecks()[name].Validate
	return check(s) == nil || standardise != nil && check(standardise(s)) == nil
}

var (
	timeOfDay = regexp.MustCompile(`^(\d\d:\d\d)(?::[0-5]\d(?:\.\d+)?)?` +
		`(?:[Zz]|[+-](?:[01]\d|2[0-3]):?[0-5]\d)?$`)
	durationFraction   = regexp.MustCompile(`(\d)[.,]\d+([A-Z])$`)
	templateExpression = regexp.MustCompile(`\{[^{}]+\}`)
)

// fullTime allows a time without seconds, or without an offset.
func fullTime(s string) string { return timeOfDay.ReplaceAllString(s, "$1:00Z") }

// fullDateTime also allows a space for the T.
func fullDateTime(s string) string {
	const dateLength = len("2006-01-02")
	if len(s) <= dateLength || !strings.ContainsRune("Tt ", rune(s[dateLength])) {
		return s
	}
	return s[:dateLength] + "T" + fullTime(s[dateLength+1:])
}

// wholeDuration allows a minus sign, and a fraction of the last unit.
func wholeDuration(s string) string {
	return durationFraction.ReplaceAllString(strings.TrimPrefix(s, "-"), "$1$2")
}

// asciiName allows the letters of any script, and underscores.
func asciiName(s string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r > unicode.MaxASCII && unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit) {
			return 'a'
		}
		return r
	}, s)
}

// escapedURL allows a percent sign that starts no escape, as browsers do.
func escapedURL(s string) string { return strings.ReplaceAll(s, "%", "%25") }

// withoutExpressions allows an expression in the host, where a URL parser takes no braces.
func withoutExpressions(s string) string { return templateExpression.ReplaceAllString(s, "0") }
