package approval

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/mcptools/mcp-tools/internal/redact"
)

// maxReply leaves room for an edit as large as the largest request.
const maxReply = 5 << 20

// A reply collects what a program or a service answered.
type reply struct {
	data []byte
	err  error
}

func (r *reply) Write(p []byte) (int, error) {
	if len(r.data)+len(p) > maxReply {
		r.err = fmt.Errorf("the reply is over %d MiB", maxReply>>20)
		return 0, r.err
	}
	r.data = append(r.data, p...)
	return len(p), nil
}

// ParseDecision reads the JSON with which a program answers a request. It must have exactly one
// meaning: were an unknown key ignored, a misspelt edited_arguments would approve the unedited
// call. port is the reviewer's name when the reply gives none.
func ParseDecision(data []byte, port string) (Decision, error) {
	data = bytes.TrimSpace(data)
	if !json.Valid(data) || data[0] != '{' {
		return Decision{}, errors.New(`the reply must be one JSON object and nothing else, such as {"approved": true}`)
	}
	var d Decision
	var approved *bool
	var deferred bool
	unread := map[string]any{
		"approved": &approved, "defer": &deferred, "reason": &d.Reason,
		"edited_arguments": &d.EditedArguments, "decided_by": &d.DecidedBy,
	}
	dec := json.NewDecoder(bytes.NewReader(data))
	_, _ = dec.Token() // The opening brace; the text is valid.
	for dec.More() {
		token, _ := dec.Token()
		key, _ := token.(string)
		field, ok := unread[key]
		if !ok {
			return Decision{}, fmt.Errorf("the reply's key %q is unknown or repeated; "+
				"the keys are approved, defer, reason, edited_arguments and decided_by",
				redact.Head(fmt.Sprint(key), 64))
		}
		delete(unread, key)
		if dec.Decode(field) != nil {
			return Decision{}, fmt.Errorf("the reply's %s has the wrong type; "+
				"approved and defer are true or false, and reason and decided_by are strings", key)
		}
	}
	switch {
	case deferred && (approved != nil || d.EditedArguments != nil):
		return Decision{}, errors.New(`a reply with "defer": true decides nothing, so it cannot approve, deny or edit`)
	case deferred:
		return Decision{}, ErrDeferred
	case approved == nil:
		return Decision{}, errors.New(`the reply must have "approved": true or false, or "defer": true`)
	case string(d.EditedArguments) == "null":
		d.EditedArguments = nil
	case d.EditedArguments != nil && d.EditedArguments[0] != '{':
		return Decision{}, errors.New("the reply's edited_arguments must be an object")
	case !utf8.Valid(d.EditedArguments):
		return Decision{}, errors.New("the reply's edited_arguments must be UTF-8, or the tool would get other text")
	}
	d.Approved, d.DecidedBy = *approved, cmp.Or(d.DecidedBy, port)
	return d, nil
}
