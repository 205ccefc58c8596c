package render

import "slices"

// A Profile describes what the target of a schema can read. The zero Profile is plain JSON Schema.
type Profile struct {
	lacks       []string // refused keywords, of those in the lists below
	formats     []string // the only formats that it takes, on strings alone; nil for any format
	plainEnums  bool     // an enum may hold no array, object, quote or newline
	stringEnums bool     // an enum may hold only strings that are not empty

	requiresAll     bool // every property must be in "required"
	nullMeansAbsent bool // an optional also admits null, which a model sends to leave it out
	closedRoot      bool // the arguments may have only declared names

	inlines           bool // it cannot follow a $ref
	needsType         bool // a value of any type must be a union of all types, not {}
	typeLists         bool // a nullable scalar must be written "type": [X, "null"], not as an anyOf
	nullableKeyword   bool // null must be written "nullable": true, not as a type
	unwrapsRootUnions bool // a parameter that is a union becomes its first choice
	maxUnion          int  // the most choices in one anyOf; 0 for any number

	dropsRootDescription bool // the model never sees the root's description
	strict               bool // it refuses a value with no fixed shape, and a schema past OpenAI's limits
	makesStrict          bool // it rewrites the schema for strict mode, until it meets an open object

	// forbidsStrict, if set, says whether that rewrite must be kept from marking the schema strict.
	forbidsStrict func(fitsOpenAI bool) bool
}

// What OpenAI's strict mode refuses and takes.
var (
	strictLacks   = []string{"default", "minLength", "maxLength", "prefixItems", "uniqueItems"}
	strictFormats = []string{"date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"}
)

// OpenAILoose is for an OpenAI function with strict: false.
var OpenAILoose = &Profile{}

// OpenAIStrict is for an OpenAI function with strict: true.
var OpenAIStrict = &Profile{
	lacks:           strictLacks,
	formats:         strictFormats,
	plainEnums:      true,
	requiresAll:     true,
	nullMeansAbsent: true,
	closedRoot:      true,
	strict:          true,
}

// Listing is for tools/list. Stock CAMEL turns it into an OpenAI function, strict or not, without harm.
var Listing = &Profile{
	lacks:                strictLacks,
	formats:              strictFormats,
	plainEnums:           true,
	nullMeansAbsent:      true,
	closedRoot:           true,
	inlines:              true,
	needsType:            true,
	typeLists:            true,
	maxUnion:             10, // CAMEL gives up strict mode on a longer anyOf.
	dropsRootDescription: true,
	makesStrict:          true,
	forbidsStrict:        func(fitsOpenAI bool) bool { return !fitsOpenAI },
}

// AnthropicListing is never strict, since Anthropic's strict mode refuses bounds, and more than a few optionals.
var AnthropicListing = func() *Profile {
	p := *Listing
	p.forbidsStrict = func(bool) bool { return true }
	return &p
}()

// Gemini is its subset of OpenAPI, in a form that also survives CAMEL's GeminiModel.
var Gemini = &Profile{
	lacks: []string{
		"default", "prefixItems", "uniqueItems", "multipleOf", "exclusiveMinimum", "exclusiveMaximum",
		"additionalProperties",
	},
	formats:           []string{"date-time"},
	stringEnums:       true,
	inlines:           true,
	needsType:         true,
	nullableKeyword:   true,
	unwrapsRootUnions: true,
}

// GeminiListing also survives the strict rewrite that CAMEL's MCPToolkit makes before that.
var GeminiListing = func() *Profile {
	p := *Gemini
	p.nullMeansAbsent, p.closedRoot, p.dropsRootDescription, p.makesStrict = true, true, true, true
	return &p
}()

func (p *Profile) takes(keyword string) bool { return !slices.Contains(p.lacks, keyword) }

// spellsOpen reports whether an open object says that it is. A strict rewrite closes one that does not.
func (p *Profile) spellsOpen() bool { return p.takes("additionalProperties") || p.makesStrict }
