package httpcall

import (
	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/app/manifest/placeholder"
	"github.com/mcptools/mcp-tools/schema"
)

// A spelling puts one call's arguments into the URL and the headers, and collects what cannot go there.
type spelling struct {
	args schema.Arguments
	// styles are by the argument's name.
	styles   map[string]Style
	refusals backend.Refusals
}

// fill returns t with each argument in its style. It reports false if an argument is absent or null.
func (s *spelling) fill(t placeholder.Template, escape func(string) string) (string, bool) {
	return t.Fill(func(name string) (string, bool) {
		value := s.args.Values[name]
		if value == nil {
			return "", false
		}
		text, err := s.styles[name].text(name, value, escape)
		s.refuse(name, err)
		return text, true
	})
}

// refuse records err, unless it is nil.
func (s *spelling) refuse(argument string, err error) {
	if err != nil {
		s.refusals.Add([]string{argument}, err.Error())
	}
}
