package calls

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/mcptools/mcp-tools/internal/jsoncut"
	"github.com/mcptools/mcp-tools/internal/plainjson"
	"github.com/mcptools/mcp-tools/registry"
)

// This file makes a call's message, arguments and result fit for the log.
//
// Only an executor knows what to redact, but any process may write a stored call's next entry. So
// the call keeps its arguments twice if they have something to hide: as they will run, and redacted.

// MaxLoggedBytes is where a message, arguments or a result is cut for the log.
const MaxLoggedBytes = 8 << 10

// SetMessage enters a redacted message.
func (e *Entry) SetMessage(message string) {
	e.Message = jsoncut.Prefix(message, MaxLoggedBytes)
	if len(e.Message) < len(message) {
		e.Cut = append(e.Cut, "message")
	}
}

// SetArguments enters the redacted arguments of a call that needs no approval. They may be any compact JSON.
func (e *Entry) SetArguments(arguments json.RawMessage) {
	e.Arguments = shorten(arguments)
	if len(e.Arguments) < len(arguments) {
		e.Cut = append(e.Cut, "arguments")
	}
}

// SetResult enters the text or the JSON of a filtered result.
func (e *Entry) SetResult(result registry.Result) {
	whole := result.JSON
	if whole == nil {
		whole = plainjson.Quote(result.Text)
	}
	e.Result = shorten(whole)
	if len(e.Result) < len(whole) || result.Truncated {
		e.Cut = append(e.Cut, "result")
	}
}

// shorten returns a copy, so that an entry which waits to be written holds no large request in memory.
func shorten(value json.RawMessage) json.RawMessage {
	if len(value) > MaxLoggedBytes {
		value, _ = jsoncut.Shorten(value, MaxLoggedBytes)
	}
	return bytes.Clone(value)
}

// A Redactor masks what must not be logged in a JSON value.
type Redactor func(json.RawMessage) json.RawMessage

// withheld stands for a value that may hold something which only an executor could find.
const withheld = "[redacted]"

// loggedArguments are the caller's arguments, redacted. The call must have its payload.
func (c *Call) loggedArguments() json.RawMessage {
	if c.redactedArguments != nil {
		return c.redactedArguments
	}
	return c.Arguments
}

// loggedEdit is the latest edit, redacted, or nil if there is none.
func (c *Call) loggedEdit() json.RawMessage {
	if c.record.RedactedEdit != nil {
		return c.record.RedactedEdit
	}
	return c.EditedArguments
}

// ifDifferent returns nil if nothing was redacted, so that the value need not be stored twice.
func ifDifferent(redacted, original json.RawMessage) json.RawMessage {
	if bytes.Equal(redacted, original) {
		return nil
	}
	return redacted
}

// redactEdit returns the logged form of an edit that is about to replace the call's current arguments.
// With no redactor, an argument that had something to hide keeps its mask or, if it changes, is withheld.
func (c *Call) redactEdit(edit json.RawMessage, redact Redactor) json.RawMessage {
	if redact != nil {
		return redact(edit)
	}
	hidden := c.hiddenArguments()
	if len(hidden) == 0 {
		return edit
	}
	redacted := members(edit)
	for name, before := range hidden {
		value, kept := redacted[name]
		switch {
		case !kept:
		case before.logged == nil: // Its very name was masked.
			delete(redacted, name)
		case bytes.Equal(value, before.value):
			redacted[name] = before.logged
		default:
			redacted[name] = plainjson.Quote(withheld)
		}
	}
	encoded, _ := plainjson.Marshal(redacted) // Its members are valid JSON.
	return encoded
}

// redactCondition returns the logged form of a grant's condition, which may quote the call's arguments.
func (c *Call) redactCondition(condition string, redact Redactor) string {
	for name := range c.hiddenArguments() {
		if strings.Contains(condition, name) {
			return withheld
		}
	}
	if redact != nil && json.Unmarshal(redact(plainjson.Quote(condition)), &condition) != nil {
		return withheld
	}
	return condition
}

// A hiddenArgument is one that the log does not get as it is.
type hiddenArgument struct{ value, logged json.RawMessage }

// hiddenArguments returns, by name, those of the current arguments in which something was masked.
func (c *Call) hiddenArguments() map[string]hiddenArgument {
	redacted := c.redactedArguments
	if c.EditedArguments != nil {
		redacted = c.record.RedactedEdit
	}
	if redacted == nil {
		return nil
	}
	logged := members(redacted)
	hidden := map[string]hiddenArgument{}
	for name, value := range members(c.CurrentArguments()) {
		if !bytes.Equal(value, logged[name]) {
			hidden[name] = hiddenArgument{value, logged[name]}
		}
	}
	return hidden
}

// members returns those of a JSON object. Any other value has none.
func members(object json.RawMessage) (byName map[string]json.RawMessage) {
	_ = json.Unmarshal(object, &byName)
	return byName
}
