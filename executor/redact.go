package executor

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/mcptools/mcp-tools/internal/plainjson"
	"github.com/mcptools/mcp-tools/registry"
)

func (p *plan) redact(field, text string) string {
	for _, g := range p.guards {
		if g.Redact != nil {
			text = g.Redact(field, text)
		}
	}
	return text
}

// clean makes a message fit to leave the executor: redacted, and of bounded size.
func (c *call) clean(message string) string {
	if c.plan != nil && protect(func() error { message = c.plan.redact("", message); return nil }) != nil {
		return "The message is withheld, because it could not be redacted."
	}
	// However small results must be, an error has to be readable.
	if most := max(c.e.opts.MaxResultBytes, 4<<10); len(message) > most {
		return cutText(message, most, true)
	}
	return message
}

func (p *plan) redactResult(r registry.Result) (_ registry.Result, err error) {
	if !p.redacts {
		return r, nil
	}
	r.Media = slices.Clone(r.Media)
	for i, m := range r.Media {
		if m.URI != "" {
			r.Media[i].URI = p.redact("", m.URI)
		}
		if m.IsText() {
			r.Media[i].Data = []byte(p.redact("", string(m.Data)))
		}
	}
	if r.JSON == nil {
		r.Text = p.redact("", r.Text)
		return r, nil
	}
	r.JSON, err = p.redactJSON(r.JSON)
	return r, err
}

// redactJSON redacts the keys, strings and numbers of a value one by one, so
// that it stays JSON and no escape sequence hides a match. What is not redacted
// keeps its bytes.
func (p *plan) redactJSON(value json.RawMessage) (json.RawMessage, error) {
	dec := json.NewDecoder(bytes.NewReader(value))
	dec.UseNumber()
	var out []byte
	copied := 0
	// fields holds the latest key at each level; an array inherits its own.
	fields := []string{""}
	for {
		start := int(dec.InputOffset())
		token, err := dec.Token()
		if err != nil {
			return nil, err
		}
		end, top := int(dec.InputOffset()), len(fields)-1
		text, field := "", fields[top]
		switch token := token.(type) {
		case json.Delim:
			if fields = append(fields, field); token == '}' || token == ']' {
				fields = fields[:top]
			}
		case json.Number:
			text = token.String()
		case string:
			if text = token; end < len(value) && value[end] == ':' {
				fields[top], field = token, ""
			}
		}
		if text != "" {
			if redacted := p.redact(field, text); redacted != text {
				start = end - len(bytes.TrimLeft(value[start:end], ",:"))
				out = append(append(out, value[copied:start]...), plainjson.Quote(redacted)...)
				copied = end
			}
		}
		if len(fields) == 1 {
			return append(out, value[copied:]...), nil
		}
	}
}
