package executor

import (
	"bytes"
	"encoding/json"
	"fmt"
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
	err := protect(func() error {
		message = c.plan.redact("", message)
		return nil
	})
	if err != nil {
		return "The message is withheld, because it could not be redacted."
	}
	// However small results must be, an error has to be readable.
	return cutMessage(message, max(c.plan.maxResultBytes, 4<<10))
}

// redactArguments makes compact JSON fit to be logged or announced.
func (p *plan) redactArguments(arguments json.RawMessage) json.RawMessage {
	if !p.redacts || arguments == nil {
		return arguments
	}
	err := protect(func() (err error) {
		arguments, err = p.redactJSON(arguments)
		return err
	})
	if err != nil {
		return json.RawMessage(`{"withheld":"The arguments could not be redacted."}`)
	}
	return arguments
}

func (p *plan) redactResult(r registry.Result) (_ registry.Result, err error) {
	if !p.redacts {
		return r, nil
	}
	if r.Note != "" {
		r.Note = p.redact("", r.Note)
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
	levels := []level{{}}
	for {
		start := int(dec.InputOffset())
		token, err := dec.Token()
		if err != nil {
			return nil, err
		}
		end := int(dec.InputOffset())
		current := &levels[len(levels)-1]
		var text, redacted string
		switch token := token.(type) {
		case json.Delim:
			if token == '}' || token == ']' {
				levels = levels[:len(levels)-1]
			} else {
				levels = append(levels, level{field: current.field})
			}
		case json.Number:
			text = token.String()
			redacted = p.redact(current.field, text)
		case string:
			text = token
			if end < len(value) && value[end] == ':' {
				current.field = text
				redacted = current.distinct(text, p.redact("", text))
			} else if text != "" {
				redacted = p.redact(current.field, text)
			}
		}
		if redacted != text {
			start = end - len(bytes.TrimLeft(value[start:end], ",:"))
			out = append(append(out, value[copied:start]...), plainjson.Quote(redacted)...)
			copied = end
		}
		if len(levels) == 1 {
			return append(out, value[copied:]...), nil
		}
	}
}

// A level is an object or an array that is being redacted.
type level struct {
	// field is the latest key. An array inherits the one that it stands under.
	field string
	// redactedKeys counts the keys that have become each text.
	redactedKeys map[string]int
}

// distinct numbers a redacted key that the object already has, since a parser would keep only one of the two.
func (l *level) distinct(key, redacted string) string {
	if redacted == key {
		return key
	}
	if l.redactedKeys == nil {
		l.redactedKeys = map[string]int{}
	}
	l.redactedKeys[redacted]++
	if count := l.redactedKeys[redacted]; count > 1 {
		return fmt.Sprintf("%s (%d)", redacted, count)
	}
	return redacted
}
