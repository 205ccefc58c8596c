package schema

import (
	"encoding/json"
	"regexp"
	"slices"

	"github.com/mcptools/mcp-tools/schema/internal/normal"
	"github.com/mcptools/mcp-tools/schema/internal/render"
)

// A Provider is a maker of models whose API has rules of its own for schemas. The zero value, like
// any that is unknown, is OpenAI and those who copy its API.
type Provider string

// The providers.
const (
	Anthropic Provider = "anthropic"
	Gemini    Provider = "gemini"
)

// ListedFor is [Schema.Listed] and [Schema.Unlistable] for a CAMEL agent with a provider's model.
func (s *Schema) ListedFor(p Provider) (listed json.RawMessage, unlistable []string) {
	switch p {
	case Anthropic:
		return s.list(render.AnthropicListing)
	case Gemini:
		return s.list(render.GeminiListing)
	}
	return s.Listed(), s.Unlistable()
}

func (s *Schema) list(profile *render.Profile) (json.RawMessage, []string) {
	listed, unlistable := render.Write(s.root, profile)
	s.aliases.rename(listed)
	return listed.Append(nil), unlistable
}

// anthropicName is what a parameter's name must be. Any other fails the whole request.
var anthropicName = regexp.MustCompile(`^[a-zA-Z0-9_.-]{1,64}$`)

// ExportFor returns the schema of a function's parameters for a provider's API. It is never narrower than the
// declared one: what the API cannot say is in the descriptions. Package openai has OpenAI's strict mode.
func (s *Schema) ExportFor(p Provider) json.RawMessage {
	profile := render.OpenAILoose
	if p == Gemini {
		profile = render.Gemini
	}
	exported, _ := render.Write(s.root, profile) // Neither profile has problems.
	isRefused := func(parameter *normal.Property) bool { return !anthropicName.MatchString(parameter.Name) }
	if p == Anthropic && slices.ContainsFunc(s.flat.Properties, isRefused) {
		s.aliases.rename(exported)
	}
	return exported.Append(nil)
}
