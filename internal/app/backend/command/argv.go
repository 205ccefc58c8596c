package command

import (
	"encoding/json"
	"strings"

	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/app/manifest/placeholder"
	"github.com/mcptools/mcp-tools/schema"
)

// maxElement is the size from which Linux refuses an element of argv.
const maxElement = 128 << 10

// argv is a command line with placeholders.
type argv []placeholder.Template

// A word is one element of a filled command line.
type word struct {
	text string
	// steered says that an argument other than a number decided how text starts.
	steered bool
}

// fill returns the command line for args, or says why they cannot be on one.
func (a argv) fill(args schema.Arguments) ([]string, error) {
	var (
		line         []string
		refusals     backend.Refusals
		optionsEnded bool
	)
	for _, element := range a {
		for _, w := range words(element, args) {
			switch {
			case w.steered && !optionsEnded && strings.HasPrefix(w.text, "-"):
				refusals.Add(element.Names(), `must not start with "-", which the program would read as an option`)
			case strings.ContainsRune(w.text, 0):
				refusals.Add(element.Names(), "must not contain a NUL character")
			case len(w.text) >= maxElement:
				refusals.Add(element.Names(), "must be shorter than 128 KiB, to fit on a command line")
			}
			line = append(line, w.text)
		}
		optionsEnded = optionsEnded || element.String() == "--"
	}
	return line, refusals.Err()
}

// words returns what one element becomes: an array's items, nothing when an
// argument is absent, and otherwise one word.
func words(element placeholder.Template, args schema.Arguments) []word {
	if items, ok := backend.Spread(element, args); ok {
		spread := make([]word, len(items))
		for i, item := range items {
			spread[i] = word{backend.Text(item), !isNumber(item)}
		}
		return spread
	}
	text, ok := backend.Fill(element, args, nil)
	if !ok {
		return nil
	}
	// An empty string steers too: it turns "{{a}}-{{b}}" into an option.
	parts := element.Parts()
	steered := len(parts) > 0 && parts[0].Name != "" && !isNumber(args.Values[parts[0].Name])
	return []word{{text, steered}}
}

func isNumber(value any) bool {
	_, ok := value.(json.Number)
	return ok
}
